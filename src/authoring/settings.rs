//! The lines at the start of an example that set parameters: `-- with: tenant = 7`.

use super::trial::Obstacle;
use crate::{LoadedPack, Param};

const WITH: &str = "-- with:";

/// The text of each setting, and the rest of the input.
pub(crate) fn split_settings(mut input: &str) -> (Vec<&str>, &str) {
    let mut settings = Vec::new();
    while let Some(rest) = input.trim_start().strip_prefix(WITH) {
        let setting;
        (setting, input) = rest.split_once('\n').unwrap_or((rest, ""));
        settings.push(setting.trim());
    }
    (settings, input)
}

/// Reads each `name = value`.
pub(crate) fn read_settings(pack: &LoadedPack, settings: &[impl AsRef<str>]) -> Result<Vec<Param>, Obstacle> {
    let each = settings.iter().map(|setting| {
        let malformed = || Obstacle::Failed(format!("`{WITH}` takes `name = value`, on a line of its own"));
        let (name, value) = setting.as_ref().split_once('=').ok_or_else(malformed)?;
        Ok(pack.param(name.trim(), value.trim())?)
    });
    each.collect()
}
