//! Finds the models, and looks up an operation or a waiter in them.

pub(crate) mod definitions;
mod folder;
mod packed;
mod packer;
mod patches;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Write};
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use cfnkit_schema::nearest;
use flate2::Compression;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use self::definitions::WaiterDefinition;
use self::folder::Folder;
pub(crate) use self::packed::Service;
use crate::{Error, Operation, Waiter};

const VARIABLE: &str = "CFNKIT_AWS_MODELS";
const ARCHIVE: &str = "aws-models.zip";
const PARTITIONS: &str = "partitions.json";
const MAX_NAME_LENGTH: usize = 200;

/// Names that IAM or the console gives to a service, with botocore's.
const OTHER_NAMES: &[(&str, &str)] = &[
    ("elasticfilesystem", "efs"),
    ("elasticloadbalancing", "elbv2"),
    ("eventbridge", "events"),
    ("monitoring", "cloudwatch"),
    ("sfn", "stepfunctions"),
    ("states", "stepfunctions"),
    ("tag", "resourcegroupstaggingapi"),
];

/// The models of AWS's APIs. A service is read when it is first named, and then kept.
pub struct Models(Mutex<Store>);

struct Store {
    source: Source,
    services: HashMap<String, Arc<Service>>,
}

/// Either source yields a service in the packed form, so that there is one reader.
enum Source {
    Folder(Folder),
    Archive(ZipArchive<BufReader<File>>),
}

impl Models {
    /// The models that `CFNKIT_AWS_MODELS` names, or else `aws-models.zip` beside the running program.
    /// With neither, the error is [`Error::NoModels`].
    pub fn find() -> Result<Self, Error> {
        if let Some(path) = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
            return Self::open(path);
        }
        let beside = std::env::current_exe().map(|program| program.with_file_name(ARCHIVE));
        Self::open(beside.ok().filter(|path| path.exists()).ok_or(Error::NoModels)?)
    }

    /// What [`find`](Self::find) gives, found once for the whole process.
    pub fn installed() -> Result<&'static Self, Error> {
        static INSTALLED: LazyLock<Result<Models, Error>> = LazyLock::new(Models::find);
        INSTALLED.as_ref().map_err(Error::clone)
    }

    /// The models in a folder with botocore's `data` layout, or in an archive that [`pack`](Self::pack) made.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let source =
            Source::open(path).map_err(|cause| Error::BadModels(format!("{}: {cause}", path.display())))?;
        Ok(Self(Mutex::new(Store { source, services: HashMap::new() })))
    }

    /// The operation that `call` names, such as `ec2:DescribeVpcs`.
    pub fn operation(&self, call: &str) -> Result<Operation, Error> {
        let (service, name) = self.service(call, "service:Operation, such as ec2:DescribeVpcs")?;
        Operation::load(service, name)
    }

    /// The waiter that `call` names, such as `acm:CertificateValidated`.
    pub fn waiter(&self, call: &str) -> Result<Waiter, Error> {
        let (service, name) = self.service(call, "service:Waiter, such as acm:CertificateValidated")?;
        let definition: WaiterDefinition = service.waiter(name)?;
        Ok(Waiter::new(Operation::load(service, &definition.operation)?, definition))
    }

    /// Every service as one archive, without documentation or examples.
    pub fn pack(&self) -> Result<Vec<u8>, Error> {
        self.store().source.archive().map_err(Error::bad_models)
    }

    fn service<'c>(&self, call: &'c str, form: &str) -> Result<(Arc<Service>, &'c str), Error> {
        let Some((name, rest)) = call.split_once(':').filter(|_| call.len() <= MAX_NAME_LENGTH) else {
            return Err(Error::UnknownName(format!("The name must have the form {form}.")));
        };
        let store = &mut *self.store();
        if let Some(service) = store.services.get(name) {
            return Ok((service.clone(), rest));
        }
        // Only a listed name goes on to become part of a path.
        let names = store.source.names().map_err(Error::bad_models)?;
        if !names.iter().any(|known| known == name) {
            let other = OTHER_NAMES.iter().find(|(other, _)| other.eq_ignore_ascii_case(name));
            let meant =
                other.map(|(_, own)| *own).or_else(|| nearest(name, names.iter().map(String::as_str)));
            let advice = meant.map_or("use the name that the AWS CLI or boto3 has for it.".into(), |meant| {
                format!("did you mean {meant}?")
            });
            return Err(Error::UnknownName(format!("There is no service {name:?}; {advice}")));
        }
        let mut read = || {
            Service::new(name, store.source.service(name, Compression::none())?, &store.source.partitions()?)
        };
        let service = Arc::new(read().map_err(|cause| Error::BadModels(format!("{name}: {cause}")))?);
        store.services.insert(name.to_owned(), service.clone());
        Ok((service, rest))
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        // A panic cannot leave the store half changed: a service is inserted only when it is whole.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Source {
    fn open(path: &Path) -> io::Result<Self> {
        if path.is_dir() {
            return Folder::open(path).map(Self::Folder);
        }
        Ok(Self::Archive(ZipArchive::new(BufReader::new(File::open(path)?))?))
    }

    fn names(&self) -> io::Result<Vec<String>> {
        match self {
            Self::Folder(folder) => folder.services(),
            Self::Archive(archive) => {
                let names = archive.file_names().flatten();
                Ok(names.filter(|name| name != PARTITIONS).map(String::from).collect())
            }
        }
    }

    fn service(&mut self, name: &str, compression: Compression) -> io::Result<Vec<u8>> {
        match self {
            Self::Folder(folder) => packer::pack(name, folder.documents(name)?, compression),
            Self::Archive(archive) => entry(archive, name),
        }
    }

    fn partitions(&mut self) -> io::Result<Vec<u8>> {
        match self {
            Self::Folder(folder) => Ok(serde_json::to_vec(&folder.partitions()?)?),
            Self::Archive(archive) => entry(archive, PARTITIONS),
        }
    }

    fn archive(&mut self) -> io::Result<Vec<u8>> {
        // A packed service is already deflated, block by block.
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        archive.start_file(PARTITIONS, stored)?;
        archive.write_all(&self.partitions()?)?;
        for name in self.names()? {
            archive.start_file(name.as_str(), stored)?;
            archive.write_all(&self.service(&name, Compression::best())?)?;
        }
        Ok(archive.finish()?.into_inner())
    }
}

fn entry(archive: &mut ZipArchive<BufReader<File>>, name: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    archive.by_name(name)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
impl Models {
    pub(crate) fn of_this_checkout() -> Self {
        Self::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/debug/aws-models.zip"))
            .expect("run `make models`")
    }
}
