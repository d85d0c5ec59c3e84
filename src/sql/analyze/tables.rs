//! What the name of a table or a view stands for.

use super::Analyzer;
use super::scope::{Binding, Relation, Scope};
use crate::sql::catalog::{Entry, Object, Place, State};
use crate::sql::error::{Fallible, Fault, Span};
use crate::sql::parse::ast::{Alias, Name, dotted, fold_case, span_of_all};
use crate::sql::print::table_mark;
use crate::sql::rules::output;
use crate::sql::table::{Lengths, Mention};
use crate::sql::{Catalog, Plan, Table, TableColumn};
use crate::{List, Str};

/// Among how many tables a message looks for the one that was meant.
const MAX_SUGGESTED: usize = 500;

/// Why a name stands for no table or view.
pub(crate) fn unknown_table(
    catalog: &Catalog,
    name: &[Name],
    ctes: impl IntoIterator<Item = String>,
) -> Fault {
    let (written, span) = (dotted(name), span_of_all(name));
    if let Some(Entry { state: State::Unread(at), .. }) = catalog.object(name, None) {
        return span.fault(format!("the columns of `{written}` are not known after {at}"));
    }
    let fault = span.fault(format!("unknown table `{written}`"));
    let mut known: Vec<String> = catalog.relation_names().take(MAX_SUGGESTED).chain(ctes).collect();
    known.sort();
    let last = name.last().map_or("", |last| &last.key);
    let namesake =
        known.iter().find(|known| known.rsplit('.').next().is_some_and(|own| own.to_lowercase() == last));
    match namesake {
        Some(declared) if catalog.may_know(name) => fault.help(format!(
            "it is not known to be the one declared as `{declared}`: name both alike, or put a USE before both"
        )),
        Some(declared) if declared.eq_ignore_ascii_case(&written) => fault.help("it was declared in another database"),
        Some(qualified) => fault.help(format!("did you mean `{qualified}`?")),
        None if known.is_empty() => fault.help("declare it with CREATE TABLE"),
        None => fault.suggest(&written, known.iter().map(String::as_str)),
    }
}

/// What may stand before the name of a column. An unknown database is most likely `default`, and if it is not,
/// Spark refuses a query that says so.
fn qualifier(place: Option<&Place>, name: &Str) -> List<Str> {
    let parts =
        place.into_iter().flat_map(|place| [(&place.catalog, "spark_catalog"), (&place.database, "default")]);
    parts
        .map(|(part, usual)| part.name().cloned().unwrap_or_else(|| usual.into()))
        .chain([name.clone()])
        .collect()
}

impl Analyzer<'_> {
    pub(crate) fn named_relation(&mut self, name: &[Name], alias: Option<&Alias>) -> Fallible<Relation> {
        let span = span_of_all(name);
        let before = self.marks;
        if let [single] = name
            && let Some(cte) = self.cte_reference(single, span)?
        {
            if let (Some(wording), Some(alias)) = (&mut self.wording, alias) {
                wording.name_reader(
                    self.marks.wrapping_sub(before),
                    output(&cte.plan).iter(),
                    &alias.name.text,
                );
            }
            return Ok(cte);
        }
        let found = self.catalog.object(name, self.views.innermost());
        let (Some((entry, object)), Some(last)) =
            (found.and_then(|entry| Some((entry, entry.known()?))), name.last())
        else {
            let ctes = self.ctes.iter().filter(|(_, shadowed)| !shadowed.is_empty());
            return Err(unknown_table(self.catalog, name, ctes.map(|(name, _)| name.to_string())));
        };
        if entry.place.is_none() {
            self.views.note_temporary(&last.key);
        }
        let qualifier = qualifier(entry.place.as_ref(), &last.key);
        match object {
            Object::Table(stored) => {
                self.count_reads(1, span)?;
                let mention = (self.wording.is_some() || self.places.is_some()).then(|| Mention {
                    alias: alias.filter(|_| self.wording.is_some()).map(|alias| alias.name.text.clone()),
                    mark: table_mark(self.columns),
                });
                self.add_mark(mention.as_ref().map_or(0, |mention| mention.mark));
                let table = stored.table.named(self.printed_name(entry, name), mention);
                Ok(self.qualified_scan(&table, &qualifier, stored.may_have_more_columns))
            }
            Object::View(view, caching) => self.view(entry, view, *caching, name, &qualifier),
        }
    }

    /// The name under which the printed query reaches `entry`: as it was written or, if that was in a view and
    /// means something else here, in full.
    pub(super) fn printed_name(&mut self, entry: &Entry<Object>, written: &[Name]) -> Vec<Str> {
        let last = &written[written.len() - 1];
        let place = entry.place.iter().flat_map(|place| [&place.catalog, &place.database]);
        let known = place.filter_map(|part| Some(Name::new(part.name()?.clone(), last.span)));
        let full: Vec<Name> = known.chain([last.clone()]).collect();
        let candidates = [written, &full[full.len().saturating_sub(2)..], &full];
        let reaches =
            |name: &&[Name]| self.catalog.object(name, None).is_some_and(|found| found.time == entry.time);
        let name = candidates.into_iter().find(reaches).unwrap_or_else(|| {
            self.views.obstruct(|| format!("its `{}` has no name here", dotted(written)));
            written
        });
        let declared = entry.known().and_then(|object| object.name().last()).unwrap_or(&last.text);
        name[..name.len() - 1].iter().map(|part| &part.text).chain([declared]).cloned().collect()
    }

    pub(super) fn scan(&mut self, table: &Table) -> Relation {
        self.qualified_scan(table, &table.name_parts().iter().map(fold_case).collect(), false)
    }

    fn qualified_scan(
        &mut self,
        table: &Table,
        qualifier: &List<Str>,
        may_have_neighbours: bool,
    ) -> Relation {
        let mut scope = Scope::default();
        let mut columns = Vec::new();
        for (index, column) in (0..).zip(table.columns()) {
            let col = self.fresh();
            if column.lengths != Lengths::None {
                self.char_lengths.insert(col, column.lengths.clone());
            }
            if !column.description.is_empty() {
                self.descriptions.insert(col, column.description.clone());
            }
            let binding =
                Binding::new(col, column.data_type.clone(), Name::new(column.name.clone(), Span::default()));
            scope.push(Binding { qualifier: qualifier.clone(), may_have_neighbours, ..binding });
            columns.push(TableColumn { col, index });
        }
        Relation { plan: Plan::Scan(table.clone(), columns, List::default(), List::default()), scope }
    }
}
