//! What a script may not hold if a rule is meant to change its results, as a filter on the tenant is.

use super::Script;
use crate::sql::catalog::{Purpose, UserRules};
use crate::sql::error::{Fault, Span};
use crate::sql::parse::statement::ast::{Effect, Statement, StatementKind};

impl Script {
    /// Whether its statements are printed for Spark, past rules that alter.
    fn is_guarded(&self) -> bool {
        self.catalog.user_rules == UserRules::Altering && !self.is_schema && !self.keeps_rows()
    }

    /// Whether that goes for its declarations too.
    pub(super) fn guards_declarations(&self) -> bool {
        self.is_guarded() && self.catalog.purpose == Purpose::Script
    }

    /// Spark puts in the value of a variable before it parses, so that even one in a string or a comment may
    /// bring a query of its own.
    pub(super) fn variable_in(&self, span: Span) -> Option<Fault> {
        let text = Some(&self.source.text[span.range()]).filter(|_| self.is_guarded())?;
        let start = span.range().start + text.find("${")?;
        let fault = Span::new(start, start + 2).fault("a variable may hold SQL that the rules have not seen");
        Some(fault.help("put its value in before treewright reads the script"))
    }

    /// Why a statement that would be copied could lead around the rules.
    pub(super) fn way_around(&self, statement: &Statement) -> Option<Fault> {
        let Statement { kind, span, mentions } = Some(statement).filter(|_| self.guards_declarations())?;
        match kind {
            StatementKind::CreateTable(..) | StatementKind::Other(_) if mentions.storage => {
                let fault = span.fault("this may give the rows of a table another name");
                Some(fault.help("run it apart from this script, and declare the table in --schema"))
            }
            StatementKind::Other(Effect::Nothing) => None,
            StatementKind::Other(_) | StatementKind::CreateFunction(..) if mentions.query => {
                Some(span.unsupported("a query in this kind of statement"))
            }
            _ => None,
        }
    }
}
