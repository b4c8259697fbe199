//! The types that a command knows: the ready provider's, and those of any `--catalog`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cfnkit_schema::Catalog;

use crate::text_file;

#[derive(clap::Args)]
pub struct Catalogs {
    /// Also know another provider's types, as its binary prints them with --describe; may be repeated
    #[arg(long = "catalog", value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Catalogs {
    /// `all` with these catalogs' types. Of two types with one name, the later is kept.
    pub fn added_to(&self, mut all: Catalog) -> Result<Catalog> {
        for path in &self.files {
            let added = read(path)?;
            all.types.retain(|known| added.get(&known.name).is_none());
            all.types.extend(added.types);
        }
        Ok(all)
    }
}

pub fn read(path: &Path) -> Result<Catalog> {
    parse(path).with_context(|| format!("cannot read a catalog from {}", path.display()))
}

fn parse(path: &Path) -> Result<Catalog> {
    let catalog =
        text_file::json(&text_file::read(path)?).and_then(|json| Ok(serde_path_to_error::deserialize(json)?));
    catalog.context("it is not what a provider prints with --describe")
}
