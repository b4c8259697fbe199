//! Packs botocore's `data` folder into the archive that `Models::find` looks for. `make models` runs it.

use std::error::Error;
use std::process::ExitCode;

use cfnkit_api::Models;

fn pack() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [folder, archive] = &arguments[..] else {
        return Err("Usage: pack-models BOTOCORE_DATA_FOLDER ARCHIVE".into());
    };
    Ok(std::fs::write(archive, Models::open(folder)?.pack()?)?)
}

fn main() -> ExitCode {
    pack().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
