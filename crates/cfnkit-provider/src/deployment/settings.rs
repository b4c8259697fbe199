//! Converts each version-specific setting to and from the SDK's types.

use std::collections::BTreeMap;

use aws_sdk_lambda::operation::update_function_configuration::UpdateFunctionConfigurationOutput;
use aws_sdk_lambda::operation::update_function_configuration::builders::UpdateFunctionConfigurationFluentBuilder;
use aws_sdk_lambda::types as sdk;
use cfnkit::Result;
use cfnkit_types::deployment::settings::*;
use serde::Deserialize as _;
use serde_json::{Value, json};

/// Settings by their name in a template, in a form that can be compared.
pub(super) type Fields = BTreeMap<String, Value>;

/// Lambda may reject the original values of these settings during a restore, because the things that they name may
/// be gone, or denied to the provider's role.
pub(super) const FRAGILE: [&str; 8] = [
    "CapacityProviderConfig",
    "DeadLetterConfig",
    "DurableConfig",
    "FileSystemConfigs",
    "KmsKeyArn",
    "Layers",
    "Runtime",
    "VpcConfig",
];

macro_rules! settings {
    ($($field:ident {
        read: |$function:ident| $read:expr,
        write: |$request:ident, $value:ident| $write:expr,
    })*) => {
        pub(super) fn read(function: &sdk::FunctionConfiguration) -> Settings {
            Settings { $($field: { let $function = function; $read },)* }
        }

        /// The SDK has a second type with the same fields.
        pub(super) fn read_update(function: &UpdateFunctionConfigurationOutput) -> Settings {
            Settings { $($field: { let $function = function; $read },)* }
        }

        /// Adds the settings that are present to `request`.
        pub(super) fn write(
            settings: Settings,
            mut request: UpdateFunctionConfigurationFluentBuilder,
        ) -> Result<UpdateFunctionConfigurationFluentBuilder> {
            $(if let Some($value) = settings.$field {
                let $request = request;
                request = $write;
            })*
            Ok(request)
        }
    };
}

settings! {
    capacity_provider_config {
        read: |f| f.capacity_provider_config().and_then(|it| it.lambda_managed_instances_capacity_provider_config()).map(|it| {
            let managed = ManagedInstances {
                capacity_provider_arn: it.capacity_provider_arn.clone(),
                per_execution_environment_max_concurrency: it.per_execution_environment_max_concurrency,
                memory_per_cpu: it.execution_environment_memory_gib_per_v_cpu,
            };
            CapacityProviderConfig { lambda_managed_instances_capacity_provider_config: managed }
        }),
        write: |r, v| {
            let v = v.lambda_managed_instances_capacity_provider_config;
            let managed = sdk::LambdaManagedInstancesCapacityProviderConfig::builder()
                .capacity_provider_arn(v.capacity_provider_arn)
                .set_per_execution_environment_max_concurrency(v.per_execution_environment_max_concurrency)
                .set_execution_environment_memory_gib_per_v_cpu(v.memory_per_cpu);
            let config = sdk::CapacityProviderConfig::builder();
            r.capacity_provider_config(config.lambda_managed_instances_capacity_provider_config(managed.build()?).build())
        },
    }
    dead_letter_config {
        read: |f| Some(DeadLetterConfig { target_arn: text(f.dead_letter_config().and_then(|it| it.target_arn())) }),
        write: |r, v| r.dead_letter_config(sdk::DeadLetterConfig::builder().target_arn(v.target_arn).build()),
    }
    description {
        read: |f| Some(text(f.description())),
        write: |r, v| r.description(v),
    }
    durable_config {
        read: |f| f.durable_config().map(|it| DurableConfig {
            execution_timeout: it.execution_timeout.unwrap_or_default(),
            retention_period_in_days: it.retention_period_in_days,
            kms_key_arn: it.kms_key_arn.clone(),
        }),
        write: |r, v| r.durable_config(
            sdk::DurableConfig::builder()
                .execution_timeout(v.execution_timeout)
                .set_retention_period_in_days(v.retention_period_in_days)
                .set_kms_key_arn(v.kms_key_arn)
                .build(),
        ),
    }
    environment {
        // Variables that could not be decrypted are unknown, not absent.
        read: |f| f.environment().is_none_or(|it| it.error.is_none()).then(|| Environment {
            variables: f.environment().and_then(|it| it.variables.clone()).into_iter().flatten().collect(),
        }),
        write: |r, v| r.environment(
            sdk::Environment::builder().set_variables(Some(v.variables.into_iter().collect())).build(),
        ),
    }
    ephemeral_storage {
        read: |f| Some(EphemeralStorage { size: f.ephemeral_storage().map_or(512, |it| it.size) }),
        write: |r, v| r.ephemeral_storage(sdk::EphemeralStorage::builder().size(v.size).build()?),
    }
    file_system_configs {
        read: |f| Some(f.file_system_configs().iter().map(|it| FileSystemConfig {
            arn: it.arn.clone(),
            local_mount_path: it.local_mount_path.clone(),
            s3_files_config: it.s3_files_config().map(|it| S3FilesConfig { direct_s3_read: name(it.direct_s3_read()) }),
        }).collect()),
        write: |r, v| r.set_file_system_configs(Some(v.into_iter().map(|it| {
            let files = it.s3_files_config.map(|it| sdk::S3FilesConfig::builder().set_direct_s3_read(named(it.direct_s3_read)).build());
            sdk::FileSystemConfig::builder().arn(it.arn).local_mount_path(it.local_mount_path).set_s3_files_config(files).build()
        }).collect::<Result<_, _>>()?)),
    }
    handler {
        read: |f| f.handler.clone(),
        write: |r, v| r.handler(v),
    }
    image_config {
        read: |f| f.image_config_response().is_none_or(|it| it.error.is_none()).then(|| {
            f.image_config_response().and_then(|it| it.image_config()).map_or_else(ImageConfig::default, |it| ImageConfig {
                command: it.command().to_vec(),
                entry_point: it.entry_point().to_vec(),
                working_directory: text(it.working_directory()),
            })
        }),
        write: |r, v| r.image_config(
            sdk::ImageConfig::builder()
                .set_command(Some(v.command).filter(|it| !it.is_empty()))
                .set_entry_point(Some(v.entry_point).filter(|it| !it.is_empty()))
                .set_working_directory(Some(v.working_directory).filter(|it| !it.is_empty()))
                .build(),
        ),
    }
    kms_key_arn {
        read: |f| Some(text(f.kms_key_arn())),
        write: |r, v| r.kms_key_arn(v),
    }
    layers {
        read: |f| Some(f.layers().iter().map(|it| text(it.arn())).collect()),
        write: |r, v| r.set_layers(Some(v)),
    }
    logging_config {
        read: |f| Some(f.logging_config().map_or_else(LoggingConfig::default, |it| LoggingConfig {
            log_format: name(it.log_format()),
            application_log_level: name(it.application_log_level()),
            system_log_level: name(it.system_log_level()),
            log_group: it.log_group.clone(),
        })),
        write: |r, v| r.logging_config(
            sdk::LoggingConfig::builder()
                .set_log_format(named(v.log_format))
                .set_application_log_level(named(v.application_log_level))
                .set_system_log_level(named(v.system_log_level))
                .set_log_group(v.log_group)
                .build(),
        ),
    }
    memory_size {
        read: |f| f.memory_size,
        write: |r, v| r.memory_size(v),
    }
    runtime {
        read: |f| name(f.runtime()),
        write: |r, v| r.runtime(v.as_str().into()),
    }
    snap_start {
        read: |f| Some(SnapStart { apply_on: name(f.snap_start().and_then(|it| it.apply_on())).unwrap_or("None".into()) }),
        write: |r, v| r.snap_start(sdk::SnapStart::builder().apply_on(v.apply_on.as_str().into()).build()),
    }
    timeout {
        read: |f| f.timeout,
        write: |r, v| r.timeout(v),
    }
    tracing_config {
        read: |f| Some(TracingConfig { mode: name(f.tracing_config().and_then(|it| it.mode())).unwrap_or("PassThrough".into()) }),
        write: |r, v| r.tracing_config(sdk::TracingConfig::builder().mode(v.mode.as_str().into()).build()),
    }
    vpc_config {
        read: |f| Some(f.vpc_config().map_or_else(VpcConfig::default, |it| VpcConfig {
            subnet_ids: it.subnet_ids().iter().cloned().collect(),
            security_group_ids: it.security_group_ids().iter().cloned().collect(),
            ipv6_allowed_for_dual_stack: it.ipv6_allowed_for_dual_stack.unwrap_or_default(),
        })),
        write: |r, v| r.vpc_config(
            sdk::VpcConfig::builder()
                .set_subnet_ids(Some(v.subnet_ids.into_iter().collect()))
                .set_security_group_ids(Some(v.security_group_ids.into_iter().collect()))
                .ipv6_allowed_for_dual_stack(v.ipv6_allowed_for_dual_stack)
                .build(),
        ),
    }
}

pub(super) fn fields(mut settings: Settings, function: &str) -> Fields {
    if let Some(logging) = &mut settings.logging_config {
        logging.complete(function);
    }
    Fields::deserialize(json!(settings)).unwrap_or_default()
}

fn text(value: Option<&str>) -> String {
    value.unwrap_or_default().to_owned()
}

/// The SDK's enums are converted by name, so that a value newer than the SDK passes through.
fn name(value: Option<&impl AsRef<str>>) -> Option<String> {
    value.map(|value| value.as_ref().to_owned())
}

fn named<T: for<'a> From<&'a str>>(name: Option<String>) -> Option<T> {
    name.as_deref().map(T::from)
}
