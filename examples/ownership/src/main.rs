//! An example provider whose two types leave ownership to cfnkit.

mod note;
mod retention;

fn main() {
    cfnkit::Provider::new()
        .resource(|aws| Ok(note::Notes(aws_sdk_s3::Client::new(aws))))
        .resource(|aws| Ok(retention::Retentions(aws_sdk_cloudwatchlogs::Client::new(aws))))
        .run()
}
