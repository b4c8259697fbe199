//! One service in the packed form, which lets a call inflate and parse only what its operation uses.
//!
//! Each operation, shape and waiter is one line of JSON, and refers to shapes by their line numbers. The lines are
//! deflated in blocks. Each block follows its length, in four bytes, and the first block is the [`Header`].

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::ops::Range;
use std::sync::OnceLock;

use cfnkit_schema::nearest;
use flate2::bufread::DeflateDecoder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::definitions::{Metadata, OperationDefinition, ShapeDefinition, WaiterDefinition};
use crate::Error;
use crate::endpoint::Partitions;

/// Raise this whenever the packer's output changes its meaning.
pub(super) const FORMAT: u32 = 1;
/// Larger blocks make a smaller archive, and smaller ones a quicker first call.
pub(super) const LINES_PER_BLOCK: usize = 128;

#[derive(Deserialize, Serialize)]
pub(super) struct Header {
    pub(super) format: u32,
    pub(super) metadata: Value,
    pub(super) rules: usize,
    pub(super) operations: BTreeMap<String, usize>,
    pub(super) waiters: BTreeMap<String, usize>,
}

pub(crate) struct Service {
    pub(crate) name: String,
    pub(crate) metadata: Metadata,
    pub(crate) partitions: Partitions,
    header: Header,
    bytes: Vec<u8>,
    blocks: Vec<Block>,
    rules: OnceLock<Result<Value, Error>>,
}

struct Block {
    deflated: Range<usize>,
    lines: OnceLock<io::Result<Vec<String>>>,
}

impl Service {
    pub(super) fn new(name: &str, bytes: Vec<u8>, partitions: &[u8]) -> io::Result<Self> {
        let other_format = || io::Error::other("another release packed the archive; run `make build` again");
        let (mut blocks, mut end) = (Vec::new(), 0);
        while let Some(length) = bytes[end..].first_chunk() {
            let start = end + length.len();
            end = start.saturating_add(u32::from_le_bytes(*length) as usize).min(bytes.len());
            blocks.push(Block { deflated: start..end, lines: OnceLock::new() });
        }
        let first = blocks.first().ok_or_else(other_format)?;
        let header = serde_json::from_str::<Header>(&inflate(&bytes[first.deflated.clone()])?);
        let header = header.ok().filter(|header| header.format == FORMAT).ok_or_else(other_format)?;
        Ok(Self {
            name: name.to_owned(),
            metadata: Metadata::deserialize(&header.metadata)?,
            partitions: serde_json::from_slice(partitions)?,
            header,
            bytes,
            blocks,
            rules: OnceLock::new(),
        })
    }

    pub(crate) fn operation(&self, name: &str) -> Result<OperationDefinition, Error> {
        self.named(&self.header.operations, "operation", name)
    }

    pub(super) fn waiter(&self, name: &str) -> Result<WaiterDefinition, Error> {
        self.named(&self.header.waiters, "waiter", name)
    }

    pub(crate) fn endpoint_rules(&self) -> Result<&Value, Error> {
        self.rules.get_or_init(|| self.line(self.header.rules)).as_ref().map_err(Error::clone)
    }

    /// These shapes, and every shape that they contain.
    pub(crate) fn shapes(&self, mut wanted: Vec<usize>) -> Result<HashMap<usize, ShapeDefinition>, Error> {
        let mut shapes = HashMap::new();
        while let Some(number) = wanted.pop() {
            if let std::collections::hash_map::Entry::Vacant(entry) = shapes.entry(number) {
                let shape: &ShapeDefinition = entry.insert(self.line(number)?);
                wanted.extend(shape.members.iter().chain(&shape.key).chain(&shape.item).map(|it| it.shape));
            }
        }
        Ok(shapes)
    }

    fn named<T: DeserializeOwned>(
        &self,
        lines: &BTreeMap<String, usize>,
        noun: &str,
        name: &str,
    ) -> Result<T, Error> {
        if let Some(number) = lines.get(name) {
            return self.line(*number);
        }
        let service = &self.name;
        let advice = match nearest(name, lines.keys().map(String::as_str)) {
            Some(meant) => format!("; did you mean {service}:{meant}?"),
            None if (1..=12).contains(&lines.len()) => {
                format!("; it has {}.", Vec::from_iter(lines.keys().map(String::as_str)).join(", "))
            }
            None => ".".to_owned(),
        };
        Err(Error::UnknownName(format!("The service {service} has no {noun} {name:?}{advice}")))
    }

    fn line<T: DeserializeOwned>(&self, number: usize) -> Result<T, Error> {
        let damaged = |cause: &dyn std::fmt::Display| Error::BadModels(format!("{}: {cause}", self.name));
        let missing = || damaged(&"a definition is missing");
        let block = self.blocks.get(1 + number / LINES_PER_BLOCK).ok_or_else(missing)?;
        let read = || Ok(inflate(&self.bytes[block.deflated.clone()])?.lines().map(str::to_owned).collect());
        let lines = block.lines.get_or_init(read).as_ref().map_err(|cause| damaged(cause))?;
        let line = lines.get(number % LINES_PER_BLOCK).ok_or_else(missing)?;
        serde_json::from_str(line).map_err(|cause| damaged(&cause))
    }
}

fn inflate(deflated: &[u8]) -> io::Result<String> {
    let mut text = String::with_capacity(deflated.len() * 8);
    DeflateDecoder::new(deflated).read_to_string(&mut text)?;
    Ok(text)
}
