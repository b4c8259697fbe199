//! The rule for a deployment's `Code`, which the provider and `check` both apply.

use cfnkit_schema::Problems;

/// Whether a property of `Code` is there. `FromLatest` is only if it is `true`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Given {
    /// It is left out.
    No,
    /// Only a deployment will tell.
    Maybe,
    /// It is empty text.
    Blank,
    /// It has a value.
    Yes,
}

/// The properties of `Code` that say where the code is.
#[derive(Clone, Copy, Debug)]
pub struct Sources {
    /// `S3Bucket`, `S3Key` and `S3ObjectVersion`.
    pub s3: [Given; 3],
    /// `ImageUri`, `ZipFile` and `FromLatest`.
    pub others: [Given; 3],
}

impl Sources {
    /// Adds a problem if they are sure not to give one source, whole.
    pub fn check(self, problems: &mut Problems) {
        let is_sure = |given: &&Given| matches!(given, Given::Blank | Given::Yes);
        let is_in_s3 = self.s3.iter().any(|given| is_sure(&given));
        let has_none = self.s3.iter().chain(&self.others).all(|given| *given == Given::No);
        if has_none || usize::from(is_in_s3) + self.others.iter().filter(is_sure).count() > 1 {
            problems.add(
                "Code",
                "needs exactly one of S3Bucket with S3Key, ImageUri, ZipFile and FromLatest: true",
            );
        } else if is_in_s3 {
            for (name, given) in ["Code.S3Bucket", "Code.S3Key"].into_iter().zip(self.s3) {
                if matches!(given, Given::No | Given::Blank) {
                    problems.add(name, "is required for code in S3");
                }
            }
        }
    }
}
