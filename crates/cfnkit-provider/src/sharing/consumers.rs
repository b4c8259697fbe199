//! `Custom::SharedValueConsumers`, which `cfnkit consumers` asks.

use std::collections::BTreeSet;

use cfnkit::{Context, Query, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::content::Content;
use super::{SharedValueRecord, readers_path, value_path};
use crate::parameter::{self, Name, Parameter, Region};

/// What an import leaves in SSM, in the region that it reads from.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Note {
    pub(super) reader: String,
    pub(super) stack_id: Option<String>,
    pub(super) region: String,
    pub(super) version: i64,
    /// Of the value. A rollback adds a version, and a parameter that is made again starts from 1.
    pub(super) digest: String,
}

/// Lists the imports of a shared value, for `cfnkit consumers`. Whatever reads SSM directly is not listed.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Properties {
    /// The value's name under `/cfnkit/shared/`.
    name: Name,
    /// Regions to look in, besides the provider's own and those that it has published the value to.
    regions: Option<Vec<Region>>,
    /// Any text. Changing it makes the list again.
    #[serde(rename = "Refresh")]
    _refresh: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Attributes {
    /// Where the value is published.
    copies: Vec<Copy>,
    /// Its imports, in order of name.
    readers: Vec<Reader>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Copy {
    /// The copy's region.
    region: String,
    /// Its latest version.
    version: i64,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Reader {
    /// `stack/LogicalId`, or a direct caller's `Owner`.
    reader: String,
    /// The stack's ARN, or empty.
    stack_id: Option<String>,
    /// The reader's own region.
    region: String,
    /// The region that it reads from.
    source: String,
    /// The version that it read, or 0 for its `Default`.
    version: i64,
    /// `current`; `stale` if the value has changed; `removed` if it has gone; `default` if there was and is none.
    status: &'static str,
}

pub(crate) fn query() -> Query {
    Query::new("Custom::SharedValueConsumers", list).actions(&[parameter::GET, parameter::LIST])
}

async fn list(cx: &Context, Properties { name, regions, .. }: Properties) -> Result<Attributes> {
    let mut regions: BTreeSet<_> = regions.into_iter().flatten().map(|region| region.0).collect();
    regions.insert(crate::region(cx.aws().await)?);
    regions.extend(cx.read::<SharedValueRecord>(&name.0).await?.record.into_regions());

    let mut found = Attributes::default();
    for source in regions {
        let value = Parameter::new(cx, Some(&source), value_path(&name)).await?;
        let latest = value.latest().await?;
        let digest =
            latest.as_ref().and_then(|it| Content::from_ssm(&it.kind, &it.value)).map(|it| it.digest());
        found.copies.extend(latest.map(|latest| Copy { region: source.clone(), version: latest.version }));

        let notes = value.sibling(&readers_path(&name)).children().await?;
        for note in notes.iter().filter_map(|note| serde_json::from_str::<Note>(note).ok()) {
            let status = match &digest {
                Some(digest) if *digest == note.digest => "current",
                Some(_) => "stale",
                None if note.version == 0 => "default",
                None => "removed",
            };
            let Note { reader, stack_id, region, version, .. } = note;
            found.readers.push(Reader { reader, stack_id, region, source: source.clone(), version, status });
        }
    }
    found.readers.sort_by(|a, b| (&a.reader, &a.region).cmp(&(&b.reader, &b.region)));
    Ok(found)
}
