//! Writes zips byte by byte, so that a test can make one that no library would.

use std::io::Write as _;

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};

#[derive(Clone)]
pub struct File {
    pub name: Vec<u8>,
    pub packed: Vec<u8>,
    pub size: u32,
    pub crc: u32,
    pub method: u16,
    pub flags: u16,
    /// 3 is Unix, and 0 is Windows.
    pub system: u8,
    pub mode: u32,
    /// Where the directory says that the file is, if that is not where it is.
    pub offset: Option<u32>,
}

pub fn stored(name: &str, content: impl AsRef<[u8]>) -> File {
    let (content, mut crc) = (content.as_ref(), Crc::new());
    crc.update(content);
    let (packed, size) = (content.to_vec(), content.len() as u32);
    File {
        name: name.into(),
        packed,
        size,
        crc: crc.sum(),
        method: 0,
        flags: 0,
        system: 3,
        mode: 0o100_644,
        offset: None,
    }
}

pub fn deflated(name: &str, content: impl AsRef<[u8]>) -> File {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    File { packed: encoder.finish().unwrap(), method: 8, ..stored(name, content) }
}

pub fn zip(files: impl IntoIterator<Item = File>) -> Vec<u8> {
    let (mut archive, mut directory, mut count) = (Vec::new(), Vec::new(), 0_u16);
    for file in files {
        let shorts = |values: &[u16]| Vec::from_iter(values.iter().flat_map(|it| it.to_le_bytes()));
        let longs = |values: &[u32]| Vec::from_iter(values.iter().flat_map(|it| it.to_le_bytes()));
        let shared = [
            shorts(&[20, file.flags, file.method, 0, 33]),
            longs(&[file.crc, file.packed.len() as u32, file.size]),
            shorts(&[file.name.len() as u16]),
        ]
        .concat();
        let place = longs(&[file.mode << 16, file.offset.unwrap_or(archive.len() as u32)]);
        directory
            .extend([b"PK\x01\x02", &[20, file.system][..], &shared, &[0; 8], &place, &file.name].concat());
        // The header has an extra field that the directory lacks, as it does in Info-ZIP's archives.
        archive.extend([&b"PK\x03\x04"[..], &shared, &[4, 0], &file.name, b"UT\0\0", &file.packed].concat());
        count += 1;
    }
    let sizes = [directory.len() as u32, archive.len() as u32].map(u32::to_le_bytes).concat();
    [
        &archive[..],
        &directory,
        b"PK\x05\x06\0\0\0\0",
        &count.to_le_bytes(),
        &count.to_le_bytes(),
        &sizes,
        &[0, 0],
    ]
    .concat()
}
