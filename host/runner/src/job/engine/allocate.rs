//! Makes an engine's buffers, and fills them.

use kernmux_runtime::Buffer;

use super::Engine;
use crate::error::refuse;
use crate::job::clock;
use crate::job::memory::{Copies, Store};
use crate::job::timeline::Timeline;
use crate::{Error, Result};

impl Engine {
    /// Makes the first instance's memory. Addresses are stored in buffers only once all of them exist.
    pub(super) fn allocate(&mut self, may_map: bool, timeline: &mut Timeline) -> Result<()> {
        let (mut all, mut unfilled) = (Vec::new(), Vec::new());
        for position in 0..self.plan.buffers.len() {
            all.push(if let Some(buffer) = self.bound[position].clone() {
                self.adopt(position, buffer)?
            } else if may_map && let Some(mapped) = self.map_file(position) {
                mapped
            } else {
                unfilled.push(position);
                self.make(position)?
            });
            self.announce(position, &all[position]);
        }
        self.check_room(&unfilled)?;
        for position in unfilled {
            let (start, contents) = (clock::now(), &self.contents[position]);
            all[position].fill(contents, 0, true, &all).map_err(|error| self.about_buffer(position, error))?;
            if let Some(size) = contents.size.filter(|_| contents.fill.is_some()) {
                timeline.transferred("fill", &self.plan.buffers[position].name, size, start..clock::now());
            }
        }
        self.memory.push(all);
        Ok(())
    }

    /// Memory is promised before it is found, so filling too much of it would end with the process killed.
    fn check_room(&self, to_fill: &[usize]) -> Result<()> {
        for (site, device) in self.devices.list.iter().enumerate() {
            let there = to_fill.iter().filter(|&&position| self.route.sites[position].contains(&site));
            let needed: u64 = there
                .filter_map(|&position| self.contents[position].fill.as_ref())
                .map(|fill| fill.range.len() as u64)
                .sum();
            if let Some(has) = device.info().limits.memory_bytes.filter(|&has| has < needed) {
                refuse!("{}: the bindings fill {needed} bytes, and {device} has {has}", self.plan.profile.name());
            }
        }
        Ok(())
    }

    /// Makes the memory of one more instance.
    pub(super) fn add_private_memory(&mut self) -> Result<()> {
        let mut all = self.memory[0].clone();
        for position in self.private_buffers() {
            all[position] = self.make(position)?;
            self.announce(position, &all[position]);
        }
        self.memory.push(all);
        Ok(())
    }

    /// Refills the bindings that have `reinit`, unless they have not been used yet. Returns how many bytes that was.
    pub fn refill(&mut self) -> Result<u64> {
        if std::mem::replace(&mut self.fresh, true) {
            return Ok(0);
        }
        self.turn += 1;
        let due = self.contents.iter().enumerate().filter(|(_, contents)| contents.reinit && contents.has_init());
        due.map(|(position, contents)| self.fill(0, position).map(|()| contents.size.unwrap_or(0))).sum()
    }

    /// Gives every buffer its first contents again.
    pub fn reset(&mut self) -> Result<()> {
        (self.turn, self.fresh) = (0, true);
        (0..self.contents.len()).try_for_each(|position| self.fill(0, position))?;
        for position in self.private_buffers() {
            (1..self.memory.len()).try_for_each(|instance| self.fill(instance, position))?;
        }
        Ok(())
    }

    /// Replaces a buffer with one of the caller's. The instances are recorded again when they are next needed.
    pub fn bind(&mut self, position: usize, buffer: &Buffer) -> Result<()> {
        let (name, size) = (&self.plan.buffers[position].name, self.stored(position)?.size());
        if buffer.size() != size {
            refuse!("`{name}` has {size} bytes, and the buffer to bind has {}", buffer.size());
        }
        let copies = self.adopt(position, buffer.clone())?;
        self.announce(position, &copies);
        self.instances.clear();
        self.memory.iter_mut().for_each(|memory| memory[position] = copies.clone());
        self.bound[position] = Some(buffer.clone());
        Ok(())
    }

    fn fill(&self, instance: usize, position: usize) -> Result<()> {
        if self.bound[position].is_some() {
            return Ok(());
        }
        let all = &self.memory[instance];
        all[position]
            .fill(&self.contents[position], self.turn, false, all)
            .map_err(|error| self.about_buffer(position, error))
    }

    /// The buffers of which each instance has its own.
    fn private_buffers(&self) -> Vec<usize> {
        let private = |&position: &usize| {
            let buffer = &self.plan.buffers[position];
            buffer.is_scratch()
                && buffer.binding.is_none()
                && self.bound[position].is_none()
                && !self.is_pointed_at(position)
        };
        (0..self.contents.len()).filter(private).collect()
    }

    fn is_pointed_at(&self, position: usize) -> bool {
        self.plan.buffers[position].shared
            && self.contents.iter().flat_map(|contents| &contents.links).any(|link| link.buffer == position)
    }

    fn make(&self, position: usize) -> Result<Copies> {
        let (buffer, Some(size)) = (&self.plan.buffers[position], self.contents[position].size) else {
            return Ok(Copies::default());
        };
        let executable = buffer.context.and_then(|context| self.programs.executable(context));
        let copy = |&site: &usize| Ok((site, Store::new(&self.devices.list[site], buffer, size, executable)?));
        let copies = self.route.sites[position].iter().map(copy).collect::<Result<_>>();
        copies.map(Copies).map_err(|error| self.about_buffer(position, error))
    }

    fn map_file(&self, position: usize) -> Option<Copies> {
        let (buffer, contents) = (&self.plan.buffers[position], &self.contents[position]);
        let &[site] = self.route.sites[position].as_slice() else { return None };
        let plain = buffer.image.is_none() && !buffer.shared && buffer.context.is_none() && contents.links.is_empty();
        let fill = contents.fill.as_ref().filter(|_| contents.mmap && plain)?;
        Some(Copies(vec![(site, Store::mapped(&self.devices.list[site], contents.size?, fill)?)]))
    }

    /// The caller reads and writes its buffer when it likes, so that must be the only copy.
    fn adopt(&self, position: usize, buffer: Buffer) -> Result<Copies> {
        let name = &self.plan.buffers[position].name;
        let &[site] = self.route.sites[position].as_slice() else {
            refuse!("`{name}` is used on several devices, so the runner must own it")
        };
        let device = &self.devices.list[site];
        if buffer.device() != device {
            refuse!("the buffer for `{name}` must come from this job's own {device}");
        }
        if self.plan.buffers[position].image.is_some() || (!self.memory.is_empty() && self.is_pointed_at(position)) {
            refuse!("`{name}` is an image, or the target of a stored pointer, and cannot be replaced");
        }
        Ok(Copies(vec![(site, Store::Buffer(buffer))]))
    }

    fn announce(&self, position: usize, copies: &Copies) {
        for (_, store) in &copies.0 {
            if let Some(address) = store.address() {
                self.observer.buffer_placed(&self.plan.buffers[position].name, address, store.size() as usize);
            }
        }
    }

    fn about_buffer(&self, position: usize, error: Error) -> Error {
        let buffer = &self.plan.buffers[position];
        let error = error.about(format_args!("buffer `{}`", buffer.name));
        match (&buffer.binding, buffer.declared) {
            (Some((at, _)), _) => error.about(self.plan.profile.place(format_args!("bindings[{at}]"))),
            (_, at) => self.plan.in_recipe(format_args!("resources.buffers[{}]", at.unwrap_or(0)), error),
        }
    }
}
