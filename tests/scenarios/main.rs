//! Real stacks on ministack. The scenarios share one test binary so that they run side by side.

mod blue_green;
mod code_in_s3;
mod existing_vpc;
mod functions;
mod language;
mod new_project;
mod provider_stack;
mod responder;
mod split_stacks;
mod thumbnailer;
