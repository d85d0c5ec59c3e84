//! The operators and built-in functions, in one table.
//!
//! A row is one operation on one sort of operands, so `+` has several. The checker types a call by its rows, and the
//! effects and the work of an operation are read from them. No column may be left out. A back end matches on
//! [`Builtin`] without a wildcard, so rustc asks it for each new row.
//!
//! Every built-in evaluates all its operands, from left to right. `&&`, `||` and `??` do not, and so are forms of
//! their own.

/// What the table says of a built-in.
#[derive(Debug)]
pub struct Row {
    /// How it is written.
    pub notation: Notation,
    /// Its parameters, with their names.
    pub params: &'static [(&'static str, Slot)],
    /// The type of its result.
    pub result: Slot,
    /// What it may do besides giving that.
    pub effect: Effect,
    /// The work that it pays for.
    pub cost: Cost,
    /// What it gives. For a function, this is its line in the language reference.
    pub doc: &'static str,
}

/// How a built-in is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// As a call. Of the rows with one name and as many parameters, the first argument chooses.
    Function(&'static str),
    /// As an operator. The types of all operands choose the row.
    Operator(&'static str),
    /// Not at all. The checker puts it in for another construct.
    Hidden(&'static str),
}

/// A type in a signature. Each of the variables `T` and `U` is one type throughout a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// `Bool`
    Bool,
    /// `Int`
    Int,
    /// `Float`
    Float,
    /// `Str`
    Str,
    /// Any type.
    T,
    /// Any type.
    U,
    /// `T`, which is `Int`, `Float`, `Str` or an id.
    Ordered,
    /// `T`, which is a tree.
    Node,
    /// `T`, which is a set of facts.
    Facts,
    /// A fact of the set `T`.
    Fact,
    /// A set of the ids that the facts of `T` are about.
    FactIds,
    /// The name of a tree, which is `U`. It is no operand.
    TreeName,
    /// The name of an id type, which is `U`. It is no operand.
    IdName,
    /// `[_]`
    List(&'static Slot),
    /// `Set<_>`
    Set(&'static Slot),
    /// `Map<_, _>`
    Map(&'static Slot, &'static Slot),
    /// `Option<_>`
    Optional(&'static Slot),
    /// `(_, _)`
    Pair(&'static Slot, &'static Slot),
}

/// What a built-in may do besides giving a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing.
    Pure,
    /// End in a fault.
    Fails,
    /// Run the laws of an inference, which may fail and build nodes.
    Infers,
    /// Draw a `fresh` id, which may fail.
    DrawsId,
}

/// The work that a built-in pays for. A set of ids is a bitset, and costs nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    /// None.
    Free,
    /// The length of its first operand.
    Scans,
    /// The same, if that is a string or a collection, and neither operand is a literal.
    Compares,
    /// The length of its second operand, unless that is a list which is written out.
    Searches,
    /// The length of its result.
    Copies,
}

macro_rules! builtins {
    ($(
        #[doc = $doc:literal]
        $name:ident = $notation:ident $text:literal ($($param:ident: $slot:expr),*) -> $result:expr, $effect:ident, $cost:ident;
    )*) => {
        /// An operator or a built-in function, resolved by the types of its operands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin {
            $(#[doc = $doc] $name,)*
        }

        impl Builtin {
            /// All of them, in the order of the table.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Its row of the table.
            pub fn row(self) -> &'static Row {
                use Slot::*;
                const ROWS: &[Row] = &[$(Row {
                    notation: Notation::$notation($text),
                    params: &[$((stringify!($param), $slot)),*],
                    result: $result,
                    effect: Effect::$effect,
                    cost: Cost::$cost,
                    doc: $doc.trim_ascii_start(),
                }),*];
                &ROWS[self as usize]
            }
        }
    };
}

builtins! {
    /// The opposite.
    Not = Operator "!" (a: Bool) -> Bool, Pure, Free;
    /// Whether two values are the same. `a != b` is its negation.
    Equal = Operator "==" (a: T, b: T) -> Bool, Pure, Compares;
    /// Whether `a` comes before `b`.
    Less = Operator "<" (a: Ordered, b: T) -> Bool, Pure, Compares;
    /// Whether `a` does not come after `b`.
    AtMost = Operator "<=" (a: Ordered, b: T) -> Bool, Pure, Compares;
    /// Whether `a` comes after `b`.
    Greater = Operator ">" (a: Ordered, b: T) -> Bool, Pure, Compares;
    /// Whether `a` does not come before `b`.
    AtLeast = Operator ">=" (a: Ordered, b: T) -> Bool, Pure, Compares;

    /// The sum. Overflow is a fault.
    Add = Operator "+" (a: Int, b: Int) -> Int, Fails, Free;
    /// The difference. Overflow is a fault. `-a` is `0 - a`.
    Subtract = Operator "-" (a: Int, b: Int) -> Int, Fails, Free;
    /// The product. Overflow is a fault.
    Multiply = Operator "*" (a: Int, b: Int) -> Int, Fails, Free;
    /// The quotient, rounded towards zero. Overflow and division by zero are faults.
    Divide = Operator "/" (a: Int, b: Int) -> Int, Fails, Free;
    /// What that division leaves, with the sign of `a`.
    Remainder = Operator "%" (a: Int, b: Int) -> Int, Fails, Free;

    /// The bits that both have.
    BitAnd = Operator "&" (a: Int, b: Int) -> Int, Pure, Free;
    /// The bits that either has.
    BitOr = Operator "|" (a: Int, b: Int) -> Int, Pure, Free;
    /// The bits that just one has.
    BitXor = Operator "^" (a: Int, b: Int) -> Int, Pure, Free;
    /// Each bit the other way.
    BitNot = Operator "!" (a: Int) -> Int, Pure, Free;
    /// The bits moved up. A count outside 0 to 63 is a fault.
    ShiftLeft = Operator "<<" (a: Int, count: Int) -> Int, Fails, Free;
    /// The bits moved down, with copies of the sign above them.
    ShiftRight = Operator ">>" (a: Int, count: Int) -> Int, Fails, Free;

    /// The sum, as IEEE 754 rounds it.
    FloatAdd = Operator "+" (a: Float, b: Float) -> Float, Pure, Free;
    /// The difference.
    FloatSubtract = Operator "-" (a: Float, b: Float) -> Float, Pure, Free;
    /// The product.
    FloatMultiply = Operator "*" (a: Float, b: Float) -> Float, Pure, Free;
    /// The quotient.
    FloatDivide = Operator "/" (a: Float, b: Float) -> Float, Pure, Free;
    /// The other sign, also of a zero.
    FloatNegate = Operator "-" (a: Float) -> Float, Pure, Free;

    /// One list after the other. Of a chain of these, only the whole is paid for.
    JoinLists = Operator "+" (a: List(&T), b: List(&T)) -> List(&T), Pure, Copies;
    /// One string after the other.
    JoinStrings = Operator "+" (a: Str, b: Str) -> Str, Pure, Copies;
    /// The elements of either set.
    UniteSets = Operator "+" (a: Set(&T), b: Set(&T)) -> Set(&T), Pure, Copies;
    /// The entries of either map.
    UniteMaps = Operator "+" (a: Map(&T, &U), b: Map(&T, &U)) -> Map(&T, &U), Pure, Copies;
    /// The facts of both sets, and what follows from them.
    UniteFacts = Operator "+" (a: Facts, b: T) -> T, Infers, Copies;
    /// The same, with a list of facts. `Facts(list)` adds to the empty set.
    AddFacts = Operator "+" (facts: Facts, more: List(&Fact)) -> T, Infers, Copies;
    /// The elements of both sets.
    Intersection = Operator "&" (a: Set(&T), b: Set(&T)) -> Set(&T), Pure, Scans;
    /// The elements of `a` that `b` lacks.
    Difference = Operator "-" (a: Set(&T), b: Set(&T)) -> Set(&T), Pure, Scans;
    /// Whether `b` has every element of `a`. `b >= a` is the same.
    Subset = Operator "<=" (a: Set(&T), b: Set(&T)) -> Bool, Pure, Scans;

    /// Whether a list has the element.
    InList = Operator "in" (element: T, list: List(&T)) -> Bool, Pure, Searches;
    /// Whether a set has the element.
    InSet = Operator "in" (element: T, set: Set(&T)) -> Bool, Pure, Free;
    /// Whether a map has the key.
    InMap = Operator "in" (key: T, map: Map(&T, &U)) -> Bool, Pure, Free;
    /// Whether one string stands within another.
    InString = Operator "in" (part: Str, text: Str) -> Bool, Pure, Searches;
    /// The element at a position, counted from 0.
    ListElement = Operator "[]" (list: List(&T), index: Int) -> Optional(&T), Pure, Free;
    /// The value for a key.
    MapValue = Operator "[]" (map: Map(&T, &U), key: T) -> Optional(&U), Pure, Free;

    /// The number of elements of a list.
    ListLen = Function "len" (list: List(&T)) -> Int, Pure, Free;
    /// The number of elements of a set.
    SetLen = Function "len" (set: Set(&T)) -> Int, Pure, Free;
    /// The number of entries of a map.
    MapLen = Function "len" (map: Map(&T, &U)) -> Int, Pure, Free;
    /// The number of characters of a string.
    StringLen = Function "len" (text: Str) -> Int, Pure, Scans;
    /// The smaller of two `Int`s.
    Min = Function "min" (a: Int, b: Int) -> Int, Pure, Free;
    /// The larger of two `Int`s.
    Max = Function "max" (a: Int, b: Int) -> Int, Pure, Free;
    /// The low 64 bits of the sum.
    WrappingAdd = Function "wrapping_add" (a: Int, b: Int) -> Int, Pure, Free;
    /// Those of the difference.
    WrappingSub = Function "wrapping_sub" (a: Int, b: Int) -> Int, Pure, Free;
    /// Those of the product.
    WrappingMul = Function "wrapping_mul" (a: Int, b: Int) -> Int, Pure, Free;
    /// `Some(a + b)`, or `None` in place of a fault.
    CheckedAdd = Function "checked_add" (a: Int, b: Int) -> Optional(&Int), Pure, Free;
    /// The same for `a - b`.
    CheckedSub = Function "checked_sub" (a: Int, b: Int) -> Optional(&Int), Pure, Free;
    /// The same for `a * b`.
    CheckedMul = Function "checked_mul" (a: Int, b: Int) -> Optional(&Int), Pure, Free;
    /// The same for `a / b`.
    CheckedDiv = Function "checked_div" (a: Int, b: Int) -> Optional(&Int), Pure, Free;
    /// The same for `a % b`.
    CheckedRem = Function "checked_rem" (a: Int, b: Int) -> Optional(&Int), Pure, Free;
    /// `a < b`, with the 64 bits of each read as a number without a sign.
    UnsignedLess = Function "unsigned_less" (a: Int, b: Int) -> Bool, Pure, Free;
    /// `a / b`, likewise.
    UnsignedDiv = Function "unsigned_div" (a: Int, b: Int) -> Int, Fails, Free;
    /// `a % b`, likewise.
    UnsignedRem = Function "unsigned_rem" (a: Int, b: Int) -> Int, Fails, Free;
    /// `a >> count`, with zeros shifted in.
    UnsignedShr = Function "unsigned_shr" (a: Int, count: Int) -> Int, Fails, Free;
    /// How many of the 64 bits are set.
    CountOnes = Function "count_ones" (a: Int) -> Int, Pure, Free;
    /// How many of them are clear above the highest that is set.
    LeadingZeros = Function "leading_zeros" (a: Int) -> Int, Pure, Free;
    /// How many are clear below the lowest that is set.
    TrailingZeros = Function "trailing_zeros" (a: Int) -> Int, Pure, Free;
    /// The nearest `Float`.
    ToFloat = Function "to_float" (int: Int) -> Float, Pure, Free;
    /// The `Int` towards zero, as an option: NaN has none, nor has a number that does not fit.
    ToInt = Function "to_int" (float: Float) -> Optional(&Int), Pure, Free;
    /// An `Int` in decimal digits.
    IntToStr = Function "to_str" (int: Int) -> Str, Pure, Free;
    /// A `Float` as a term writes it.
    FloatToStr = Function "to_str" (float: Float) -> Str, Pure, Free;
    /// The `Int` that decimal digits stand for, perhaps after a sign, as an option.
    ParseInt = Function "parse_int" (text: Str) -> Optional(&Int), Pure, Scans;
    /// Pairs from two lists, as many as the shorter has.
    Zip = Function "zip" (a: List(&T), b: List(&U)) -> List(&Pair(&T, &U)), Pure, Scans;
    /// Pairs of position and element.
    Indexed = Function "indexed" (list: List(&T)) -> List(&Pair(&Int, &T)), Pure, Scans;
    /// The list backwards.
    Reversed = Function "reversed" (list: List(&T)) -> List(&T), Pure, Scans;
    /// The list in ascending [order](#order), whatever the type of its elements.
    Sorted = Function "sorted" (list: List(&T)) -> List(&T), Pure, Scans;
    /// The first occurrence of each element.
    Distinct = Function "distinct" (list: List(&T)) -> List(&T), Pure, Scans;
    /// The first `count` elements, or as many as there are.
    Take = Function "take" (list: List(&T), count: Int) -> List(&T), Pure, Copies;
    /// All but the first `count` elements.
    Skip = Function "skip" (list: List(&T), count: Int) -> List(&T), Pure, Copies;
    /// Whether two sets share nothing.
    Disjoint = Function "disjoint" (a: Set(&T), b: Set(&T)) -> Bool, Pure, Scans;
    /// The number of nodes, in constant time.
    Size = Function "size" (node: Node) -> Int, Pure, Free;
    /// The number of nodes on the longest way down, in constant time.
    Depth = Function "depth" (node: Node) -> Int, Pure, Free;
    /// The node's children of its own tree.
    Children = Function "children" (node: Node) -> List(&T), Pure, Copies;
    /// The node's children of that tree.
    ChildrenOfTree = Function "children" (node: Node, Tree: TreeName) -> List(&U), Pure, Copies;
    /// An id that the tree being rewritten does not hold.
    Fresh = Function "fresh" (IdType: IdName) -> U, DrawsId, Free;
    /// A fault with this message, in the place of a value of any type.
    Fail = Function "fail" (message: Str) -> U, Fails, Free;
    /// Whether a set of facts has the fact, or one that subsumes it.
    Entails = Function "entails" (facts: Facts, fact: Fact) -> Bool, Infers, Scans;
    /// What a set of facts says about these ids alone.
    Restrict = Function "restrict" (facts: Facts, ids: FactIds) -> T, Infers, Scans;
    /// The facts over these ids, as a list.
    Spell = Function "spell" (facts: Facts, ids: FactIds) -> List(&Fact), Infers, Scans;
    /// Those of them that `base` does not entail.
    SpellBeyond = Function "spell" (facts: Facts, ids: FactIds, base: T) -> List(&Fact), Infers, Scans;

    /// The fault of a lowering that has no rule for a node.
    Unlowered = Hidden "unlowered" (node: Node, lowering: Str) -> U, Fails, Free;
    /// Which field or element of a value holds its node at this position, and the node's position within that.
    Locate = Hidden "locate" (value: T, position: Int) -> Optional(&Pair(&Int, &Int)), Pure, Free;
}

impl Builtin {
    /// The rows of the function with this name.
    pub fn functions(name: &str) -> impl Iterator<Item = Self> {
        Self::ALL
            .iter()
            .copied()
            .filter(move |one| matches!(one.row().notation, Notation::Function(own) if own == name))
    }

    /// The rows of the operator with this symbol.
    pub fn operators(symbol: &str) -> impl Iterator<Item = Self> {
        Self::ALL
            .iter()
            .copied()
            .filter(move |one| matches!(one.row().notation, Notation::Operator(own) if own == symbol))
    }

    /// The function's name, or the operator's symbol.
    pub fn name(self) -> &'static str {
        let (Notation::Function(name) | Notation::Operator(name) | Notation::Hidden(name)) =
            self.row().notation;
        name
    }

    /// A call with the names of the parameters, as in `take(list, count)`.
    pub fn usage(self) -> String {
        let params: Vec<&str> = self.row().params.iter().map(|(name, _)| *name).collect();
        format!("{}({})", self.name(), params.join(", "))
    }
}
