//! Expressions and patterns may be thousands of levels deep, so even dropping one must watch the stack.

use crate::syntax::ast;
use crate::{grow, program};

macro_rules! dropped_level_by_level {
    ($($tree:ty: $kind:ty = $leaf:expr;)*) => {$(
        impl $tree {
            /// Moves the form out, which a field access cannot do for a type with its own `Drop`.
            pub(crate) fn take_kind(&mut self) -> $kind {
                std::mem::replace(&mut self.kind, $leaf)
            }
        }

        impl Drop for $tree {
            fn drop(&mut self) {
                let kind = self.take_kind();
                grow(|| drop(kind));
            }
        }
    )*};
}

dropped_level_by_level! {
    ast::Expr: ast::ExprKind = ast::ExprKind::Tuple(Vec::new());
    ast::Pattern: ast::PatternKind = ast::PatternKind::Rest(None);
    program::Expr: program::ExprKind = program::ExprKind::Empty;
    program::Pattern: program::PatternKind = program::PatternKind::Any;
}
