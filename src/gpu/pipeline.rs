//! A compiled shader, and dispatching it. `shaders/prelude.wgsl` is the other side of this file.

use bytemuck::{cast, cast_slice};
use pollster::block_on;
use wgpu::{BufferSlice, CompilationMessageType, ComputePass};

use super::buffer::cut;
use super::fault::refused;
use super::shaders::Program;
use super::{Gpu, bytes};
use crate::Result;

/// `Call` in the prelude.
type Immediates = [[u32; 2]; 4];

/// What the real and the imaginary part of each point are multiplied by.
pub type Factors = [f32; 2];

/// One run of a shader over all of `target`.
pub struct Dispatch<'a> {
    /// `None` in place.
    pub source: Option<BufferSlice<'a>>,
    pub target: BufferSlice<'a>,
    pub twiddles: BufferSlice<'a>,
    pub gains: BufferSlice<'a>,
    pub before: Factors,
    pub after: Factors,
    pub stage: u32,
}

pub struct Pipeline {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroupLayout,
    /// Of one workgroup.
    points: usize,
    /// In one dispatch.
    most_groups: usize,
}

impl Pipeline {
    /// Belongs within [`Gpu::checked`].
    pub fn new(gpu: &Gpu, Program { source, points }: Program) -> Result<Self> {
        let (device, label) = (gpu.device(), Some("cellrt"));
        let descriptor =
            wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(source.into()) };
        // The scope's error has no details, and the messages do.
        let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
        let module = device.create_shader_module(descriptor);
        drop(scope);
        let messages = block_on(module.get_compilation_info()).messages;
        if let Some(error) =
            messages.iter().find(|it| it.message_type == CompilationMessageType::Error)
        {
            return Err(refused(&error.message));
        }
        let entries = [0, 1, 2, 3].map(|binding| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: binding != 1 },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        });
        let bindings = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label,
            entries: &entries,
        });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&bindings)],
            immediate_size: size_of::<Immediates>() as u32,
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&layout),
            module: &module,
            entry_point: Some("main"),
            // An exchange writes the whole tile before it reads any of it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        let most_groups = device.limits().max_compute_workgroups_per_dimension as usize;
        Ok(Self { pipeline, bindings, points, most_groups })
    }

    pub fn dispatch(&self, gpu: &Gpu, pass: &mut ComputePass, dispatch: Dispatch) {
        let Dispatch { source, target, twiddles, gains, before, after, stage } = dispatch;
        // A buffer cannot be bound twice if it is written, so in place a table stands in for the source.
        let slices = [source.unwrap_or(twiddles), target, twiddles, gains];
        let entries = [0, 1, 2, 3].map(|binding| wgpu::BindGroupEntry {
            binding,
            resource: slices[binding as usize].try_into().expect("no slice is empty"),
        });
        let descriptor =
            wgpu::BindGroupDescriptor { label: None, layout: &self.bindings, entries: &entries };
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &gpu.device().create_bind_group(&descriptor), &[]);
        for groups in cut((target.size() / bytes(self.points)) as usize, self.most_groups) {
            let (first, in_place) = (groups.start as u32, source.is_none().into());
            let call: Immediates = [cast(before), cast(after), [first, in_place], [stage, 0]];
            pass.set_immediates(0, cast_slice(&call));
            pass.dispatch_workgroups(groups.len() as u32, 1, 1);
        }
    }
}
