//! `cfnkit consumers`

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::style::{BAD, FAINT, GOOD, NOTE, STRONG, inert};
use crate::{deployed, output};

/// Each column's heading and field. The status follows them.
const COLUMNS: [(&str, &str); 4] =
    [("READER", "Reader"), ("REGION", "Region"), ("READS FROM", "Source"), ("VERSION", "Version")];

#[derive(clap::Args)]
pub struct Args {
    /// The value's Name, relative to /cfnkit/shared/
    name: String,

    /// Look in this region too, for a copy that another provider published
    #[arg(long, value_name = "REGION")]
    also_in: Vec<String>,

    /// Print one JSON object, with the copies and the readers
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    provider: deployed::Options,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let provider = args.provider.connect().await?;
    let properties = json!({"Name": args.name, "Regions": args.also_in});
    let data = provider.ask("Custom::SharedValueConsumers", properties).await?;
    let (copies, readers) = (list(&data, "Copies"), list(&data, "Readers"));

    let mut out = output::stdout();
    let is_unknown = copies.is_empty() && readers.is_empty();
    if args.json {
        writeln!(out, "{:#}", json!({"Name": args.name, "Copies": copies, "Readers": readers}))?;
    } else if is_unknown {
        writeln!(out, "No shared value is called {}, and nothing imports one.", args.name)?;
    } else {
        let places =
            copies.iter().map(|it| format!("version {} in {}", text(it, "Version"), text(it, "Region")));
        let places = places.reduce(|all, next| format!("{all}, {next}")).unwrap_or("not published".into());
        writeln!(out, "{STRONG}{}{STRONG:#}: {places}\n", args.name)?;
        write_readers(&mut out, &readers)?;
    }
    Ok(if is_unknown { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn write_readers(out: &mut impl Write, readers: &[Value]) -> Result<()> {
    let widths = COLUMNS.map(|(heading, field)| {
        readers.iter().map(|reader| text(reader, field).chars().count()).fold(heading.len(), usize::max)
    });
    let line = |cells: [String; 4]| {
        cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>()
    };
    if !readers.is_empty() {
        writeln!(out, "{FAINT}{}STATUS{FAINT:#}", line(COLUMNS.map(|(heading, _)| heading.into())))?;
    }
    let mut behind = 0;
    for reader in readers {
        let status = text(reader, "Status");
        let style = match status.as_str() {
            "current" | "default" => GOOD,
            "stale" => NOTE,
            _ => BAD,
        };
        behind += usize::from(style != GOOD);
        writeln!(out, "{}{style}{status}{style:#}", line(COLUMNS.map(|(_, field)| text(reader, field))))?;
    }
    let summary = match (readers.len(), behind) {
        (0, _) => "Nothing imports it.".into(),
        (_, 0) => "\nEvery import is up to date.".into(),
        (all, _) => format!("\nOut of date: {behind} of {all}. Change an import's Refresh to read again."),
    };
    Ok(writeln!(out, "{summary} Whatever reads SSM directly is not listed.")?)
}

/// The list of objects that came as the attributes `NAME.0.Field`, `NAME.1.Field` and so on.
fn list(data: &Map<String, Value>, name: &str) -> Vec<Value> {
    let item = |index: usize| {
        let prefix = format!("{name}.{index}.");
        let fields =
            data.iter().filter_map(|(key, value)| Some((key.strip_prefix(&prefix)?.into(), value.clone())));
        fields.collect::<Map<_, _>>()
    };
    (0..).map(item).take_while(|fields| !fields.is_empty()).map(Value::Object).collect()
}

fn text(item: &Value, field: &str) -> String {
    inert(item[field].as_str().unwrap_or_default())
}
