//! With the feature `isle`, compiles the benchmark's baseline. Otherwise it does nothing.

#[cfg(feature = "isle")]
mod expand;

fn main() {
    println!("cargo::rerun-if-changed=benches/isle");
    #[cfg(feature = "isle")]
    {
        use std::{env, fs, path::Path};

        let read = |name| fs::read_to_string(Path::new("benches/isle").join(name)).unwrap();
        let out = env::var_os("OUT_DIR").unwrap();
        let source = Path::new(&out).join("baseline.isle");
        fs::write(&source, read("terms.isle") + &expand::plain_isle(&read("peepholes.isle"))).unwrap();
        let options = cranelift_isle::codegen::CodegenOptions {
            exclude_global_allow_pragmas: true,
            ..Default::default()
        };
        let code = cranelift_isle::compile::from_files([&source], &options)
            .unwrap_or_else(|errors| panic!("{errors:?}"));
        fs::write(source.with_extension("rs"), code).unwrap();
    }
}
