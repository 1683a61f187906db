//! rocprof v2's activity files: the kernels and copies that HIP or HSA reported. They name no GPU, queue or size.

use gfxprof_base::InputError;
use gfxprof_csv::columns::KERNEL_NAME;
use gfxprof_csv::{Cursor, Fault, Header};
use gfxprof_model::{AgentKind, Dispatch, Kernel, MemoryCopy, Name};

use super::layout::OPERATION;
use super::rows::{self, Event, Owner, Part, RowReader};
use super::set::Set;
use crate::Result;
use crate::events::Emit;
use crate::events::words::copy_ends;

struct ActivityRows<'a> {
    set: &'a Set<'a>,
    operation: usize,
    kernel: Option<usize>,
    /// A results file has the same kernels, with their GPUs and shapes.
    has_results: bool,
}

#[derive(Clone, Copy, Default)]
enum Activity {
    Kernel(Dispatch),
    Copy(MemoryCopy),
    /// A barrier, which is no work, or a kernel that is read from another file.
    #[default]
    Other,
}

pub(super) fn read(header: &Header, set: &Set, has_results: bool, emit: &mut Emit) -> Result<()> {
    let mut ids = 1..;
    rows::read(header, &ActivityRows::new(header, set, has_results)?, true, set, |mut batch| {
        batch.dispatches.iter_mut().zip(&mut ids).for_each(|(dispatch, id)| dispatch.id = id);
        emit(batch)
    })
}

impl<'a> ActivityRows<'a> {
    fn new(header: &Header, set: &'a Set, has_results: bool) -> Result<Self, InputError> {
        let (operation, kernel) = (header.require(OPERATION)?, header.column(KERNEL_NAME));
        Ok(Self { set, operation, kernel, has_results })
    }
}

impl RowReader for ActivityRows<'_> {
    type Template = Activity;

    fn name_column(&self) -> usize {
        self.kernel.unwrap_or(self.operation)
    }

    fn template_columns(&self) -> Vec<usize> {
        vec![self.operation]
    }

    fn template(&self, row: &Cursor, name: Name, owner: Owner) -> Result<Activity, Fault> {
        let (dictionary, process) = (self.set.scan.dictionary, owner.process);
        let operation = row.field(self.operation).text();
        let has = |word| operation.to_ascii_lowercase().contains(word);
        if has("copy") || has("fill") {
            // Beside a results file, a GPU without a number would count as one more.
            let gpu = (!self.has_results).then(|| self.set.unnamed_gpu(process));
            let [source, destination] =
                copy_ends(&operation).map(|end| if end == AgentKind::Gpu { gpu } else { None });
            let name = dictionary.name(&operation);
            let copy = MemoryCopy { process, name, source, destination, ..MemoryCopy::default() };
            return Ok(Activity::Copy(copy));
        }
        // The kernels of a graph are tasks with a name.
        let is_kernel = has("kernel") || has("task") && name != Name::default();
        if !is_kernel || self.has_results {
            return Ok(Activity::Other);
        }
        let describe = || Kernel { process, name, ..Kernel::default() };
        Ok(Activity::Kernel(Dispatch {
            process,
            kernel: dictionary.kernels.intern((process, 0, name), describe),
            agent: self.set.unnamed_gpu(process),
            queue: dictionary.queue(process, 0),
            ..Dispatch::default()
        }))
    }

    fn push(
        &self,
        _: &Cursor,
        template: &Activity,
        Event { span, correlation }: Event,
        part: &mut Part,
    ) -> Result<(), Fault> {
        match *template {
            Activity::Kernel(kernel) => {
                part.batch.dispatches.push(Dispatch { span, correlation, ..kernel })
            }
            Activity::Copy(copy) => {
                part.batch.copies.push(MemoryCopy { span, correlation, ..copy })
            }
            Activity::Other => {}
        }
        Ok(())
    }
}
