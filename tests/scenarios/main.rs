//! Real stacks on ministack. The scenarios share one test binary so that they run side by side.

mod functions;
mod provider_stack;
mod thumbnailer;
