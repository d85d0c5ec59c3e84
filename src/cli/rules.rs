//! The options that bring in rule files and switch rules.

use std::path::PathBuf;

use crate::{Loader, sql};

/// The packs that rule files may import, besides the standard one.
#[derive(clap::Args)]
pub(super) struct Packs {
    /// Let rule files `use PATH`: the pack whose root is DIR/pack.rules, or the file DIR
    #[arg(long = "pack", value_name = "PATH=DIR", value_parser = path_and_place)]
    packs: Vec<(String, PathBuf)>,
}

fn path_and_place(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (path, place) = text.split_once('=').ok_or("write it as in `my_crate::algebra=rules/algebra`")?;
    Ok((path.to_owned(), place.into()))
}

impl Packs {
    pub(super) fn loader(&self) -> Loader {
        self.packs.iter().fold(sql::loader(), |loader, (path, place)| loader.pack_from(path, place))
    }
}
