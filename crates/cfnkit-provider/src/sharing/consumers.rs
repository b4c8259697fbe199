//! `Custom::SharedValueConsumers`, which `cfnkit consumers` asks.

use std::collections::BTreeSet;

use cfnkit::{Context, Result};
use cfnkit_types::sharing::consumers::{Attributes, Copy, Properties, Reader};
use serde::{Deserialize, Serialize};

use super::content::{Content, SsmValue as _};
use super::{SharedValueRecord, readers_path, value_path};
use crate::parameter::Parameter;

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

pub(crate) async fn list(cx: &Context, Properties { name, regions, .. }: Properties) -> Result<Attributes> {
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
