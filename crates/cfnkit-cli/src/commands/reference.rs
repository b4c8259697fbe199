//! `cfnkit reference`

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use cfnkit_schema::reference::{NOTICE, Page, pages};

use crate::catalog;

#[derive(clap::Args)]
pub struct Args {
    /// What the provider's binary prints with --describe
    catalog: PathBuf,
    /// Where the pages go
    folder: PathBuf,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let pages = pages(&catalog::read(&args.catalog)?);
    write(&args, &pages).with_context(|| format!("cannot write pages to {}", args.folder.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn write(Args { folder, .. }: &Args, pages: &[Page]) -> Result<()> {
    fs::create_dir_all(folder)?;
    let mut earlier = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "md") && fs::read(&path)?.starts_with(NOTICE.as_bytes()) {
            earlier.push(path);
        }
    }
    for Page { name, .. } in pages {
        let path = folder.join(name);
        ensure!(
            !path.exists() || earlier.contains(&path),
            "its {name} was not made by this command; move it, or choose another folder"
        );
    }
    earlier.iter().try_for_each(fs::remove_file)?;
    Ok(pages.iter().try_for_each(|page| fs::write(folder.join(&page.name), &page.text))?)
}
