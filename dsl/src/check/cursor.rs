//! Checks one item, to see what is expected and what is in scope at one name in it. That takes every signature of
//! the pack, and no other body.

use std::ops::Range;
use std::sync::Arc;

use super::Checker;
use super::body::Body;
use super::declare::Declared;
use crate::core::typed::Expr;
use crate::program::{FileId, Local, Program, Symbol, Type};
use crate::syntax::{Unit, ast};
use crate::text::File;

/// What the checker knows at a name.
#[derive(Default)]
pub(crate) struct Sight {
    pub(crate) expected: Option<Type>,
    pub(crate) is_pattern: bool,
    /// The innermost first.
    pub(crate) scope: Vec<Local>,
    /// The fields that the name can be, if it stands after a `.` or within a `with`.
    pub(crate) fields: Option<Vec<Symbol>>,
}

pub(super) struct Cursor {
    /// Where the name starts.
    place: (FileId, usize),
    sight: Sight,
}

/// The item is checked as one more of the pack, so the program names all else as that of the whole pack does.
pub(crate) fn look(
    unit: &Unit,
    file: Arc<File>,
    item: &ast::Item,
    offset: usize,
) -> Option<(Program, Sight)> {
    let cursor = Cursor { place: (FileId(usize::MAX), offset), sight: Sight::default() };
    let mut checker = Checker { cursor: Some(cursor), ..Checker::default() };
    checker.pack(unit);
    checker.errors.clear();
    checker.file = FileId(checker.program.files.len());
    checker.program.files.push(file);
    checker.cursor.as_mut()?.place.0 = checker.file;
    if let Some(entity) = checker.enter(item) {
        let declared = [Declared { file: checker.file, item, entity }];
        checker.declare_signatures(&declared);
        checker.define(&declared);
    }
    checker.ensures(item);
    Some((checker.program, checker.cursor?.sight))
}

impl Body<'_> {
    /// Whether the cursor is within a call, whose later arguments may then be still to come.
    pub(super) fn is_unfinished(&self, call: &Range<usize>) -> bool {
        let place = self.checker.cursor.as_ref().map(|cursor| cursor.place);
        place.is_some_and(|(file, at)| file == self.checker.file && call.contains(&at))
    }

    pub(super) fn watch_value(&mut self, written: &ast::Expr, hint: Option<&Type>) {
        use ast::ExprKind::{Call, Name, Reduce};
        if let Name(path) | Call(path, _) | Reduce(path, ..) = &written.kind {
            self.watch(&path.name, hint, false);
        }
    }

    pub(super) fn watch_pattern(&mut self, written: &ast::Pattern, ty: &Type) {
        use ast::PatternKind::{Binding, Named, Rest};
        if let Named(ast::Path { name, .. }, _) | Binding(name, _) | Rest(Some(name)) = &written.kind {
            self.watch(name, Some(ty), true);
        }
    }

    pub(super) fn watch_field(&mut self, name: &ast::Name, subject: &Expr) {
        let (true, &Type::Named(id)) = (self.is_at_cursor(name), &subject.ty) else { return };
        let all = &self.checker.program[id].variants;
        let variants = self.variants_of(subject).unwrap_or_else(|| (0..all.len()).collect());
        let Some((first, variant)) = variants.first().and_then(|first| Some((*first, all.get(*first)?)))
        else {
            return;
        };
        let is_shared =
            |name: &str| variants.iter().all(|at| all.get(*at).is_some_and(|one| one.field(name).is_some()));
        let shared = variant.fields.iter().enumerate().filter(|(_, field)| is_shared(&field.name));
        let fields = shared.map(|(at, _)| Symbol::Field(id, first, at)).collect();
        if let Some(cursor) = &mut self.checker.cursor {
            cursor.sight.fields = Some(fields);
        }
    }

    fn is_at_cursor(&self, name: &ast::Name) -> bool {
        self.checker
            .cursor
            .as_ref()
            .is_some_and(|cursor| cursor.place == (self.checker.file, name.range.start))
    }

    fn watch(&mut self, name: &ast::Name, expected: Option<&Type>, is_pattern: bool) {
        if self.is_at_cursor(name)
            && let Some(Cursor { sight, .. }) = &mut self.checker.cursor
        {
            sight.scope =
                self.scope.iter().rev().map(|binding| self.locals[binding.local.0].clone()).collect();
            sight.scope.retain(|local| !local.name.starts_with("__") && local.name != "_");
            (sight.expected, sight.is_pattern) = (expected.cloned(), is_pattern);
        }
    }
}
