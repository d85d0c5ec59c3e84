//! The settings of the session. One that is not known to be harmless stops all rewriting.

use indexmap::IndexMap;

use super::names::{Part, Place, SESSION_CATALOG};
use crate::Str;
use crate::sql::error::{Fallible, Span};

pub(crate) const TIME_ZONE_KEY: &str = "spark.sql.session.timeZone";

const UTC: &[&str] = &["UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00"];

/// Settings that change what a query means, but not a table's declaration, with Spark's defaults.
const QUERY_DEFAULTS: &[(&str, &str)] = &[
    ("spark.sql.ansi.enabled", "true"),
    ("spark.sql.crossJoin.enabled", "true"),
    ("spark.sql.decimalOperations.allowPrecisionLoss", "true"),
    ("spark.sql.groupByAliases", "true"),
    ("spark.sql.groupByOrdinal", "true"),
    ("spark.sql.legacy.timeParserPolicy", "CORRECTED"),
    ("spark.sql.mapKeyDedupPolicy", "EXCEPTION"),
    ("spark.sql.orderByOrdinal", "true"),
];

/// Settings that may change both.
const OTHER_DEFAULTS: &[(&str, &str)] = &[
    ("spark.sql.ansi.doubleQuotedIdentifiers", "false"),
    ("spark.sql.ansi.enforceReservedKeywords", "false"),
    ("spark.sql.caseSensitive", "false"),
    ("spark.sql.parser.escapedStringLiterals", "false"),
    ("spark.sql.parser.quotedRegexColumnNames", "false"),
    ("spark.sql.timestampType", "TIMESTAMP_LTZ"),
    ("spark.sql.variable.substitute", "true"),
];

const STORE_ASSIGNMENT: &str = "spark.sql.storeAssignmentPolicy";
const DEFAULT_FORMAT: &str = "spark.sql.sources.default";

/// Settings that change what a write does with its query's rows.
const WRITE_MODES: &[&str] = &[
    "hive.exec.dynamic.partition",
    "hive.exec.dynamic.partition.mode",
    DEFAULT_FORMAT,
    "spark.sql.sources.partitionOverwriteMode",
    STORE_ASSIGNMENT,
];

/// How the names of the settings begin that Spark's SQL reads. Any other is the cluster's or the user's own.
const SQL_SETTINGS: &[&str] = &["spark.sql.", "spark.databricks."];

/// Those among them that only say how a query is run, or how tables are read and stored.
#[rustfmt::skip]
const TUNING: &[&str] = &[
    "spark.databricks.adaptive.", "spark.databricks.delta.autoCompact.", "spark.databricks.delta.optimizeWrite.",
    "spark.databricks.io.cache.", "spark.sql.adaptive.", "spark.sql.autoBroadcastJoinThreshold",
    "spark.sql.avro.compression.", "spark.sql.broadcastTimeout", "spark.sql.bucketing.", "spark.sql.cbo.",
    "spark.sql.codegen.", "spark.sql.constraintPropagation.", "spark.sql.debug.", "spark.sql.exchange.",
    "spark.sql.execution.", "spark.sql.files.", "spark.sql.hive.convertMetastore",
    "spark.sql.hive.filesourcePartitionFileCacheSize", "spark.sql.hive.metastorePartitionPruning",
    "spark.sql.inMemoryColumnarStorage.", "spark.sql.join.", "spark.sql.legacy.allowNonEmptyLocationInCTAS",
    "spark.sql.limit.", "spark.sql.maxPlanStringLength", "spark.sql.objectHashAggregate.",
    "spark.sql.optimizer.dynamicPartitionPruning.", "spark.sql.optimizer.inSetConversionThreshold",
    "spark.sql.optimizer.maxIterations", "spark.sql.optimizer.nestedSchemaPruning.",
    "spark.sql.optimizer.plannedWrite.", "spark.sql.optimizer.runtime", "spark.sql.orc.", "spark.sql.parquet.",
    "spark.sql.planChangeLog.", "spark.sql.redaction.", "spark.sql.shuffle", "spark.sql.sort.",
    "spark.sql.sortMergeJoinExec.", "spark.sql.sources.bucketing.", "spark.sql.sources.commitProtocolClass",
    "spark.sql.sources.parallelPartitionDiscovery.", "spark.sql.sources.v2.bucketing.", "spark.sql.statistics.",
    "spark.sql.subexpressionElimination.", "spark.sql.ui.", "spark.sql.windowExec.",
];

/// What is known of the session's time zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum TimeZone {
    /// The script has not set it, so it is the machine's.
    #[default]
    Unknown,
    Utc,
    Other,
}

/// What a view remembers of the session in which it was made.
#[derive(Clone, Default)]
pub(crate) struct Context {
    pub(crate) place: Place,
    pub(crate) zone: TimeZone,
    /// How often the time zone was set.
    zone_changes: u32,
    /// How often anything was set.
    pub(crate) changes: u32,
}

impl Context {
    pub(crate) fn has_zone_of(&self, other: &Context) -> bool {
        self.zone_changes == other.zone_changes || [self.zone, other.zone] == [TimeZone::Utc; 2]
    }
}

#[derive(Clone, Default)]
pub(crate) struct Session {
    pub(crate) context: Context,
    /// The statements that chose the catalog, the database and the time zone, and those that set write modes.
    catalog_choice: Option<Str>,
    database_choice: Option<Str>,
    zone_choice: Option<Str>,
    write_modes: IndexMap<&'static str, Str>,
    stores_loosely: bool,
    default_format: Option<String>,
    /// The settings under which no query is read, each with its file and line.
    unmodelled: IndexMap<Str, Str>,
    /// The file and line of a statement that may have changed anything.
    lost_at: Option<Str>,
}

fn has_prefix(key: &str, prefix: &str) -> bool {
    key.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

fn may_change_results(key: &str, value: &str) -> bool {
    if key.eq_ignore_ascii_case("spark.sql.optimizer.excludedRules") {
        // A conjunct that can raise is moved where Spark would move it.
        return value.contains("Push") || value.contains("${");
    }
    SQL_SETTINGS.iter().any(|prefix| has_prefix(key, prefix))
        && !TUNING.iter().any(|prefix| has_prefix(key, prefix))
}

impl Session {
    /// Refuses a query that would run under settings that are not modelled.
    pub(crate) fn check(&self, span: Span) -> Fallible<()> {
        if let Some(place) = &self.lost_at {
            return Err(span.unsupported(&format!(
                "a query after {place}, which may have changed any table or setting"
            )));
        }
        match self.unmodelled.first() {
            Some((key, place)) => Err(span.unsupported(&format!(
                "a query under `{key}`, which is set at {place} and may change results"
            ))),
            None => Ok(()),
        }
    }

    /// Whether a table's declaration means what it does by default.
    pub(crate) fn reads_declarations(&self) -> bool {
        self.unmodelled.len() <= QUERY_DEFAULTS.len()
            && self.unmodelled.keys().all(|key| QUERY_DEFAULTS.iter().any(|(known, _)| **key == **known))
    }

    /// Whether an `INSERT` converts values as it does by default.
    pub(crate) fn stores_strictly(&self) -> bool {
        !self.stores_loosely
    }

    /// The format of a table that is declared without one.
    pub(crate) fn default_format(&self) -> &str {
        self.default_format.as_deref().unwrap_or("parquet")
    }

    /// Carries out `statement`, which stands at `place`. No value is a `RESET`.
    pub(crate) fn set(&mut self, key: &Str, value: Option<&str>, statement: &str, place: Str) {
        self.context.changes += 1;
        let is = |wanted: &str| value.is_none_or(|value| value.eq_ignore_ascii_case(wanted));
        let mut defaults = QUERY_DEFAULTS.iter().chain(OTHER_DEFAULTS);
        if &**key == TIME_ZONE_KEY {
            let zone = match value {
                _ if is("local") => TimeZone::Unknown,
                _ if UTC.iter().any(|name| is(name)) => TimeZone::Utc,
                _ => TimeZone::Other,
            };
            self.set_zone(zone, Some(statement.into()));
        } else if let Some(mode) = WRITE_MODES.iter().find(|mode| **mode == &**key) {
            self.write_modes.insert(mode, statement.into());
            if *mode == STORE_ASSIGNMENT {
                self.stores_loosely = !is("ansi");
            } else if *mode == DEFAULT_FORMAT {
                self.default_format = value.map(str::to_lowercase);
            }
        } else if value.is_none()
            || defaults.any(|(known, default)| known.eq_ignore_ascii_case(key) && is(default))
        {
            // Spark minds the case of a key, so only the same spelling sets one back.
            self.unmodelled.swap_remove(key);
        } else if value.is_some_and(|value| may_change_results(key, value)) {
            self.unmodelled.insert(key.clone(), place);
        }
    }

    pub(crate) fn reset(&mut self) {
        self.context.changes += 1;
        self.unmodelled.clear();
        (self.stores_loosely, self.default_format) = (false, None);
        self.write_modes.iter_mut().for_each(|(key, statement)| *statement = format!("RESET {key}").into());
        if self.zone_choice.is_some() {
            self.set_zone(TimeZone::Unknown, Some(format!("RESET {TIME_ZONE_KEY}").into()));
        }
    }

    pub(crate) fn set_zone(&mut self, zone: TimeZone, statement: Option<Str>) {
        self.context.zone_changes += u32::from(statement.is_some() || zone != self.context.zone);
        self.context.zone = zone;
        self.zone_choice = statement;
    }

    pub(crate) fn lose(&mut self, place: Str) {
        self.lost_at.get_or_insert(place);
    }

    /// Enters a catalog, a database or both. `None` for the database is one that is not known by name.
    pub(super) fn enter(&mut self, catalog: Option<Part>, database: Option<Str>, statement: &str) {
        self.context.changes += 1;
        let unknown = Part::Unknown(self.context.changes);
        let place = &mut self.context.place;
        place.database = database.map_or(unknown, Part::Named);
        match catalog {
            Some(catalog) => {
                place.catalog = catalog;
                (self.catalog_choice, self.database_choice) = (Some(statement.into()), None);
            }
            None => self.database_choice = Some(statement.into()),
        }
    }

    pub(super) fn has_chosen_database(&self) -> bool {
        self.database_choice.is_some() || self.catalog_choice.is_some()
    }

    /// Whether naming this catalog leaves the session where it is.
    pub(super) fn stays_in(&self, catalog: &str) -> bool {
        catalog == SESSION_CATALOG && self.context.place.is_in_session_catalog()
    }

    /// The statements that a query relies on, as they were written.
    #[cfg(feature = "cli")]
    pub(crate) fn in_force(&self, reads_zone: bool, writes: bool) -> Vec<Str> {
        let zone = self.zone_choice.iter().filter(|_| reads_zone || writes);
        let modes = self.write_modes.values().filter(|_| writes);
        self.catalog_choice.iter().chain(&self.database_choice).chain(zone).chain(modes).cloned().collect()
    }
}
