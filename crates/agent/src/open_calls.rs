//! The calls that a thread is in, as rocprofiler-sdk reports them.

use gfxprof_record::Open;

#[derive(Clone, Copy)]
pub struct OpenCall {
    pub region: Open,
    /// Of a call of HIP's: the stream that its work goes to.
    pub stream: Option<u64>,
}

#[derive(Default)]
pub struct CallStack {
    open: Vec<OpenCall>,
    /// The calls that begin now are the agent's own.
    pub is_muted: bool,
}

impl CallStack {
    /// Returns the call's depth, from 1.
    #[inline]
    pub fn push(&mut self, call: OpenCall) -> u64 {
        self.open.push(call);
        self.open.len() as u64
    }

    /// Also drops the deeper calls, which an exception has left.
    #[inline]
    pub fn pop(&mut self, depth: u64) -> Option<OpenCall> {
        let index = (depth as usize).checked_sub(1)?;
        let call = *self.open.get(index)?;
        self.open.truncate(index);
        Some(call)
    }

    /// The call that work belongs to if it is submitted now: HIP's, and not those that HIP makes of HSA.
    #[inline]
    pub fn submitter(&self) -> Option<&OpenCall> {
        self.open.iter().rfind(|call| call.stream.is_some()).or(self.open.last())
    }

    pub fn clear(&mut self) {
        self.open.clear();
    }
}
