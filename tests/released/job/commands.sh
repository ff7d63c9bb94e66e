# A user's shell script, with the spellings that `--help` does not list. Each command succeeds.
kernmux run recipe.json profile.json --no-specialize --mode Validate

echo 'kernel void k(global int *a, global int *b, global int *c, local int *d, int2 e, int f) {}' > k.cl
kernmux run k.cl --global 2x1 --local 1,1 \
    --arg 0=zeros:2 --arg b=random:2 --arg c=null --arg d=local:4 --arg e=1,2 --arg f=bytes:01000000

touch empty.h
compile() { kernmux compile mirror.cl --target cpu:native -o out.kmx --options "$*"; }
compile -DA -D B=1 -UA -I . -include empty.h -w -Wall -Werror -g -O -O1 -O2 -O3 -cl-std=CL1.2 -cl-std=cl2.0 -cl-std=CL3.0 \
    -cl-denorms-are-zero -cl-fast-relaxed-math -cl-finite-math-only -cl-fp32-correctly-rounded-divide-sqrt \
    -cl-kernel-arg-info -cl-mad-enable -cl-no-signed-zeros -cl-no-subgroup-ifp -cl-single-precision-constant \
    -cl-strict-aliasing -cl-uniform-work-group-size -cl-unsafe-math-optimizations \
    -ffp-contract=fast -ffp-contract=on -ffp-contract=off -fno-specialise -fno-specialize \
    -cl-wfv=never -cl-wfv=auto -cl-wfv=always -fvector-width=4
compile -O0 -cl-opt-disable -cl-nv-verbose -cl-intel-any -cl-arm-any -ze-any
compile --fmarker-count=never -ffunction-marker-count=me -function-marker-count=be -floop-marker-count=be \
    -loop-marker-count=me -override-marker-count-file=overrides.json -fmarker-count-form=counters -fmarker-count-form=opcodes
