//! Points in time, to the millisecond, and their forms in JSON and on the wire.

use aws_smithy_types::DateTime;
use aws_smithy_types::date_time::Format;
use serde::Deserialize;
use serde_json::Value;

/// The years 1 to 9999, which every format can write.
const MILLISECONDS: std::ops::RangeInclusive<i64> = -62_135_596_800_000..=253_402_300_799_999;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum WireFormat {
    Iso8601,
    Rfc822,
    UnixTimestamp,
}

#[derive(Clone, Copy)]
pub(crate) struct Timestamp {
    seconds: i64,
    milliseconds: i64,
}

impl Timestamp {
    /// Reads seconds since 1970, an HTTP date, or ISO 8601, where the zone and the time of day may be left out.
    pub(crate) fn parse(value: &Value) -> Option<Self> {
        let text = value.as_str().unwrap_or_default().trim();
        let total = match value.as_f64().or_else(|| text.parse().ok()) {
            Some(seconds) if seconds.is_finite() => (seconds * 1000.0).round() as i64,
            _ => ["", "Z", "T00:00:00Z"]
                .iter()
                .find_map(|rest| {
                    DateTime::from_str(&format!("{text}{rest}"), Format::DateTimeWithOffset).ok()
                })
                .or_else(|| DateTime::from_str(text, Format::HttpDate).ok())?
                .to_millis()
                .ok()?,
        };
        let (seconds, milliseconds) = (total.div_euclid(1000), total.rem_euclid(1000));
        MILLISECONDS.contains(&total).then_some(Self { seconds, milliseconds })
    }

    /// Always has three decimals, so that sorting the text sorts the times.
    pub(crate) fn to_json(self) -> Value {
        self.iso8601(&format!(".{:03}", self.milliseconds)).into()
    }

    pub(crate) fn to_wire(self, format: WireFormat) -> Value {
        match (format, self.milliseconds) {
            (WireFormat::Iso8601, 0) => self.iso8601("").into(),
            (WireFormat::Iso8601, fraction) => self.iso8601(&format!(".{fraction:03}000")).into(),
            (WireFormat::Rfc822, _) => self.whole_seconds(Format::HttpDate).into(),
            (WireFormat::UnixTimestamp, 0) => self.seconds.into(),
            (WireFormat::UnixTimestamp, fraction) => {
                ((self.seconds * 1000 + fraction) as f64 / 1000.0).into()
            }
        }
    }

    fn iso8601(self, fraction: &str) -> String {
        format!("{}{fraction}Z", self.whole_seconds(Format::DateTime).trim_end_matches('Z'))
    }

    fn whole_seconds(self, format: Format) -> String {
        DateTime::from_secs(self.seconds).fmt(format).expect("`parse` accepts only years that can be written")
    }
}
