//! Terraform sends a changed `Owner` as an update, so the instances move to the new owner's record.

use super::plan::owner_in_use;
use super::{Lifecycle, OwnerRecord};
use crate::Result;
use crate::request::Owner;
use crate::state::Lease;

impl Lifecycle<'_> {
    /// Gives `former`'s instances to the request's owner. It is safe to repeat after a crash half way.
    pub(crate) async fn move_from(&self, former: &Owner) -> Result<()> {
        let cx = self.context("");
        let (old_key, new_key) = (former.key(), self.request.owner.key());
        // Two calls that swap their owners would each wait for the other, unless both lock in the same order.
        let is_old_first = old_key < new_key;
        let (first_key, second_key) = if is_old_first { (old_key, new_key) } else { (new_key, old_key) };
        let lock_both = cx.transaction(&first_key, async |first_lease, first: &mut OwnerRecord| {
            let both = async |second_lease: &Lease, second: &mut OwnerRecord| match is_old_first {
                true => self.move_instances(first, second, second_lease).await,
                false => self.move_instances(second, first, first_lease).await,
            };
            cx.transaction(&second_key, both).await
        });
        self.run_handler(&cx, lock_both).await
    }

    async fn move_instances(
        &self,
        old: &mut OwnerRecord,
        new: &mut OwnerRecord,
        new_lease: &Lease,
    ) -> Result<()> {
        if old.instances.is_empty() {
            return Ok(());
        }
        if !new.instances.is_empty() && new.instances != old.instances {
            // Terraform stores the input even though the call fails.
            return Err(
                owner_in_use(&self.request.owner).advise("Set Owner back before any other apply or destroy.")
            );
        }
        new.instances.clone_from(&old.instances);
        // The new record is stored first, so that a crash leaves the instances in both records and not in neither.
        new_lease.save(new).await?;
        old.instances.clear();
        Ok(())
    }
}
