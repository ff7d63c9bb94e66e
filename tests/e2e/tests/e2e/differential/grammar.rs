//! What random kernels are made of. Every rule is free of races and undefined behaviour wherever its need is met.
//!
//! In a rule, `@` is a number unique to one use of the rule, and `$` starts a hole:
//!
//! | hole | is filled with |
//! | --- | --- |
//! | `$e`, `$u` | a `uint`; one that the whole work-group agrees on |
//! | `$c`, `$q` | a condition; one that the whole work-group agrees on |
//! | `$i` | an index below 4000, for `in` |
//! | `$s` | an element of global memory that only this work-item touches |
//! | `$v`, `$n` | a variable; the counter of an enclosing loop, from 0 to 15 |
//! | `$k`, `$K` | a number from 1 to 9; from 0 to 299 |
//! | `$B`, `$D` | a block that the work-items here enter together; that only some may enter |
//! | `$U`, `$L` | the same for the body of a loop whose counter is `i@` |
//! | `$F`, `$G` | the same for a block from which `goto $l` jumps to `end@` |
//! | `$W` | a block between two barriers, in which each work-item writes its own cell of `tile` |
//!
//! Kernels have the ids `x`, `y`, `z`, the linear id `g` below `total`, and, if they know their work-group, the linear
//! local id `l` below `size`.

/// When a rule may be used.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Nothing,
    /// The nesting limit is not reached.
    Depth,
    /// The kernel has a fixed local size.
    Groups,
    /// All work-items of the group are here.
    Together,
    /// The same, in a kernel with barriers.
    Barrier,
    /// No work-item is writing `tile` or `bins`.
    Reading,
    /// Inside `$W`.
    Writing,
    /// Any work-item may leave the innermost loop, jump to the innermost label, or return.
    Jump(Target),
    /// All work-items of the group are here, and may make that jump together.
    JointJump(Target),
}

/// Where a jump goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Loop,
    Label,
    Return,
}

use Need::*;
use Target::*;

/// A weight, a need and a text.
pub type Rule = (u32, Need, &'static str);

/// Shared by the kernels of a program.
pub const PRELUDE: &str = "#pragma OPENCL FP_CONTRACT OFF
typedef struct { uint a; uchar b[3]; ushort c; uint2 d; } Record;
uint steps(uint v, uint most) {
  for (uint i = 0; i < most; i++) { if (v % 5 == 0) return i; v = v & 1 ? 3 * v + 1 : v / 2; }
  return v;
}
void order(uint *low, uint *high) { if (*low > *high) { uint t = *low; *low = *high; *high = t; } }
Record bump(Record r, uint v) { r.b[v % 3] += v; if (v & 4) r.d = r.d.yx; return r; }
constant uint table[7] = {3, 1, 4, 1, 5, 9, 2};
";

pub const VALUES: &[Rule] = &[
    (14, Nothing, "$v"),
    (3, Nothing, "(uint)g"),
    (2, Nothing, "(uint)x"),
    (1, Nothing, "(uint)(y + z)"),
    (1, Nothing, "(uint)get_global_id(0)"),
    (1, Nothing, "(uint)(get_global_id(0) >> 31)"),
    (4, Nothing, "$u"),
    (3, Nothing, "(uint)$n"),
    (10, Nothing, "in[$i]"),
    (1, Nothing, "(uint)((global const uchar *)in)[$i]"),
    (1, Nothing, "(uint)((global const short *)in)[$i]"),
    (1, Nothing, "*p"),
    (2, Nothing, "$s"),
    (1, Nothing, "w.y"),
    (1, Nothing, "(uint)narrow"),
    (1, Nothing, "(uint)(wide >> 29)"),
    (1, Nothing, "(uint)(int)(real * 4)"),
    (1, Nothing, "a[$k & 7]"),
    (2, Groups, "(uint)l"),
    (1, Groups, "(uint)get_local_id(1)"),
    (5, Writing, "tile[l]"),
    (3, Reading, "tile[(l + $k) % size]"),
    (2, Reading, "tile[size - 1 - l]"),
    (2, Reading, "(l >= 9 ? tile[l - $k] : 0u)"),
    (2, Reading, "tile[(uint)x % size]"),
    (2, Reading, "bins[x & 3]"),
    (6, Depth, "($e + $e)"),
    (2, Depth, "($e - $e)"),
    (3, Depth, "($e * $e)"),
    (3, Depth, "($e ^ $e)"),
    (1, Depth, "($e & $e)"),
    (2, Depth, "($e >> $e)"),
    (1, Depth, "($e << $k)"),
    (1, Depth, "(uint)((int)$e >> $k)"),
    (1, Depth, "($e / ($e | 1))"),
    (1, Depth, "($e % $k)"),
    (1, Depth, "(v0 & 3 ? $e / (v0 & 3) : $e)"),
    (1, Depth, "(u0 & 1 ? $e % (u0 & 1) : $e)"),
    (1, Depth, "((int)v1 > 0 ? (uint)((int)$e / (int)v1) : 7u)"),
    (3, Depth, "($c ? $e : $e)"),
    (1, Depth, "(uint)$c"),
    (1, Depth, "(uint)(char)$e"),
    (1, Depth, "min($e, $e)"),
    (1, Depth, "(uint)max((int)$e, (int)$e)"),
    (1, Depth, "rotate($e, $e)"),
    (1, Depth, "mul_hi($e, $e)"),
    (1, Depth, "(clz($e) + popcount($e))"),
    (1, Depth, "add_sat($e, $e)"),
    (1, Depth, "(uint)convert_char_sat((int)$e >> 23)"),
    (1, Depth, "steps($e, $k)"),
    (1, Depth, "table[$e % 7]"),
    (3, Depth, "a[$e & 7]"),
    (1, Depth, "records[$e & 1].a"),
    (1, Depth, "(uint)records[x & 1].b[$e % 3]"),
    (1, Depth, "(v2 >> 20 < 2000 ? in[v2 >> 20] : $e)"),
    (1, Depth, "(v2 < 4000 ? in[v2] : $e)"),
    (1, Depth, "(g >= total ? in[far] : $e)"),
    (1, Depth, "(x > 0 ? in[x - 1] : $e)"),
    (1, Depth, "($c ? in : in + $K)[$i]"),
];

pub const UNIFORM_VALUES: &[Rule] = &[
    (3, Nothing, "$Ku"),
    (3, Nothing, "(uint)n"),
    (4, Nothing, "u0"),
    (2, Nothing, "u1"),
    (3, Nothing, "(uint)$n"),
    (2, Nothing, "in[$K]"),
    (1, Nothing, "(uint)get_global_size(0)"),
    (1, Nothing, "(uint)get_global_size(n & 1)"),
    (1, Nothing, "get_work_dim()"),
    (3, Groups, "(uint)get_group_id(0)"),
    (1, Groups, "(uint)(get_group_id(1) + get_num_groups(0))"),
    (1, Groups, "(uint)get_local_size(0)"),
    (2, Reading, "tile[$K % size]"),
    (1, Reading, "bins[$k & 3]"),
    (3, Depth, "($u + $u)"),
    (2, Depth, "($u * $u ^ $u)"),
    (2, Depth, "in[$u & 1023]"),
];

pub const CONDITIONS: &[Rule] = &[
    (5, Nothing, "(($e & 1) != 0)"),
    (3, Nothing, "($e < $e)"),
    (2, Nothing, "((int)$e >= (int)$e)"),
    (2, Nothing, "($e % $k == 0)"),
    (1, Nothing, "(($e & 31) == 0)"),
    (1, Nothing, "(($e & 31) != 0)"),
    (3, Nothing, "(x < n)"),
    (1, Nothing, "(x >= $k)"),
    (1, Nothing, "(x + $k <= n + $n)"),
    (1, Nothing, "((uint)x - $k < (uint)n)"),
    (1, Nothing, "(n - (int)x > $k)"),
    (1, Nothing, "((uchar)(x + $K) < 128)"),
    (1, Nothing, "((int)get_global_id(0) < n)"),
    (1, Nothing, "(x < ($u & 63))"),
    (1, Nothing, "(x < n && y < $k)"),
    (1, Nothing, "(g < total - $k)"),
    (1, Nothing, "(g == $k)"),
    (1, Nothing, "(y == x)"),
    (1, Nothing, "(real > $k)"),
    (1, Nothing, "any(w < (uint4)($e))"),
    (2, Nothing, "$q"),
    (2, Groups, "(l == 0)"),
    (3, Groups, "(l < ($u & 31))"),
    (1, Groups, "(get_local_id(0) > $k)"),
    (2, Depth, "($c && $c)"),
    (2, Depth, "($c || $c)"),
    (1, Depth, "(!$c)"),
];

pub const UNIFORM_CONDITIONS: &[Rule] =
    &[(3, Nothing, "(($u & 1) != 0)"), (2, Nothing, "($u % $k != 1)"), (2, Nothing, "($u < $u)")];

/// `x` is below 450, `y` and `z` below 30, `g` and `n` below 400.
pub const INDICES: &[Rule] = &[
    (4, Nothing, "x"),
    (3, Nothing, "g"),
    (2, Nothing, "x + $K"),
    (2, Nothing, "x + $n"),
    (2, Nothing, "x * ($k & 7) + $n"),
    (1, Nothing, "x * (n & 7)"),
    (1, Nothing, "2 * g + 1"),
    (2, Nothing, "y * 97 + x"),
    (1, Nothing, "x * 7 + y + z"),
    (2, Nothing, "$n * (n & 127) + x"),
    (1, Nothing, "1000 - x"),
    (1, Nothing, "1500 - 3 * g + $n"),
    (2, Nothing, "(uchar)(x + $K)"),
    (1, Nothing, "(uchar)(3 * x + n)"),
    (1, Nothing, "(char)(g + $K) + 128"),
    (1, Nothing, "(ushort)(x + 65530) % 4000"),
    (1, Nothing, "((short)(x + 32760) >> 5) + 1024"),
    (1, Nothing, "((uint)x + 0xfffffff9u) & 1023"),
    (1, Nothing, "(ulong)((uint)x - $k) % 3001"),
    (1, Nothing, "(long)(int)((uint)x + 0x7ffffff9u) % 1000 + 1000"),
    (1, Nothing, "(uint)x + far - far / 2 * 2"),
    (1, Nothing, "get_global_id(0) & 2047"),
    (2, Nothing, "clamp((int)x - $k, 0, n)"),
    (1, Nothing, "min((uint)g + $n, (uint)n)"),
    (1, Nothing, "max((int)x - $k, 0)"),
    (1, Nothing, "abs((int)x - n)"),
    (2, Nothing, "x / $k"),
    (1, Nothing, "g / n * 5 + g % n"),
    (2, Nothing, "(x + $K) % n"),
    (1, Nothing, "g % $k"),
    (1, Nothing, "x >> 1"),
    (1, Nothing, "x ^ $k"),
    (1, Nothing, "x | 1"),
    (1, Nothing, "(x & ~3) + $n"),
    (1, Nothing, "(x & 15) + (x >> 4) * 32"),
    (2, Nothing, "$u & 2047"),
    (1, Nothing, "($u & 1023) + x"),
    (2, Groups, "get_group_id(0) * get_local_size(0) + get_local_id(0)"),
    (1, Groups, "l + $n * size % 2000"),
    (4, Depth, "$e & 2047"),
    (1, Depth, "($c ? x : x + $k)"),
    (1, Depth, "($q ? x : 2 * x)"),
];

/// Each region of `out` has one owner for each element. `twin` may be the same buffer.
pub const SLOTS: &[Rule] = &[
    (4, Nothing, "out[16 + g]"),
    (2, Nothing, "twin[16 + g]"),
    (2, Nothing, "out[16 + ($n & 3) * total + g]"),
    (2, Nothing, "out[1616 + g * 4 + ($k & 3)]"),
    (1, Nothing, "twin[1616 + g * 4 + (v0 & 3)]"),
    (1, Nothing, "out[3216 + total - 1 - g]"),
    (1, Nothing, "out[3616 + (g * 401 + n) % total]"),
    (1, Nothing, "out[4016 + (g ^ 5)]"),
    (1, Nothing, "out[4528 + (g & ~255) + (uchar)(g + 250)]"),
];

pub const STATEMENTS: &[Rule] = &[
    (10, Nothing, "$v = $e;"),
    (8, Nothing, "$v += $e;"),
    (2, Nothing, "$v = $u;"),
    (6, Nothing, "$s = $e;"),
    (3, Nothing, "$s += $e;"),
    (1, Nothing, "((global uchar *)(out + 5040))[g] = $e;"),
    (1, Nothing, "((global ushort *)(out + 5140))[g] += $e;"),
    (1, Nothing, "((global uint4 *)(out + 5344))[g] += w;"),
    (1, Nothing, "vstore3(w.zxy, g, out + 6944);"),
    (1, Nothing, "((global ulong *)(out + 8144))[g] = wide;"),
    (1, Nothing, "if (g == 3) out[13] += $e;"),
    (1, Nothing, "if ($c) out[12] = 1;"),
    (2, Nothing, "a[$e & 7] = $e;"),
    (1, Nothing, "a[$u & 7] += $e;"),
    (1, Nothing, "((uchar *)a)[$e & 31] = $e;"),
    (1, Nothing, "*($c ? &v0 : &a[$k & 7]) ^= $e;"),
    (1, Nothing, "records[$e & 1].a += $e;"),
    (1, Nothing, "records[x & 1] = bump(records[$e & 1], $e);"),
    (1, Nothing, "order(&$v, &a[$e & 7]);"),
    (1, Nothing, "w = w.wxyz * $e + (uint4)($e, 1, 2, $v);"),
    (1, Nothing, "w ^= vload4(0, in + ($i));"),
    (1, Nothing, "w += ((global const uint4 *)in)[g];"),
    (1, Nothing, "w = select(w, w.yzwx + 1, w > (uint4)($e));"),
    (1, Nothing, "w.xz += shuffle(w, (uint2)($e, $k));"),
    (1, Nothing, "w += convert_uint4(as_uchar4($e));"),
    (1, Nothing, "narrow += $e & 127;"),
    (1, Nothing, "wide = wide * $e + (long)(int)$e;"),
    (1, Nothing, "real = clamp(real * 0.75f + (float)($e & 255) - $K, -1e4f, 1e4f);"),
    (1, Nothing, "p = in + ($i);"),
    (1, Nothing, "if (p < in + 3900) p += $k;"),
    (1, Nothing, "atomic_add(&out[$e & 3], $e);"),
    (1, Nothing, "atomic_sub(&out[$k & 3], $u);"),
    (1, Nothing, "atomic_max(&out[4], $e);"),
    (1, Nothing, "atomic_min((global int *)&out[5], (int)$e);"),
    (1, Nothing, "atomic_xor(&out[6 + (x & 1)], $e);"),
    (1, Nothing, "atomic_add(&out[9], atomic_inc(&out[8]));"),
    (1, Nothing, "$v = atomic_cmpxchg(&$s, 0, $v) + 1;"),
    (4, Together, "u0 = $u;"),
    (2, Together, "u1 += $u;"),
    (25, Writing, "tile[l] = $e;"),
    (8, Writing, "atomic_add(&bins[$e & 3], $e);"),
    (4, Writing, "atomic_inc(&bins[$k & 3]);"),
    (8, Jump(Loop), "if ($c) break;"),
    (5, Jump(Loop), "if ($c) continue;"),
    (2, Jump(Loop), "if ($c) { $v += $e; break; }"),
    (8, Jump(Label), "if ($c) goto $l;"),
    (2, Jump(Return), "if ($c) return;"),
    (2, Jump(Return), "if ($c) { $s = $e; return; }"),
    (4, JointJump(Loop), "if ($q) break;"),
    (3, JointJump(Loop), "if ($q) continue;"),
    (6, JointJump(Label), "if ($q) goto $l;"),
    (1, JointJump(Return), "if ($q) { $s = $e; return; }"),
    (10, Depth, "if ($c) $D"),
    (8, Depth, "if ($c) $D else $D"),
    (4, Depth, "if ($q) $B"),
    (2, Depth, "if ($q) $B else $B"),
    (4, Depth, "for (int i@ = 0, n@ = $e & 7; i@ < n@; i@++) $L"),
    (4, Depth, "for (int i@ = 0; i@ < ($k + 1) / 2; i@++) $L"),
    (2, Depth, "for (int i@ = n & 7; i@ > 0; i@--) $L"),
    (2, Depth, "for (uint i@ = x & 3; i@ < 12; i@ += 1 + $e % 4) $L"),
    (5, Depth, "for (int i@ = 0, n@ = $u % 5; i@ < n@; i@++) $U"),
    (2, Depth, "for (int i@ = 8; i@ > 0; i@ >>= 1) $U"),
    (2, Depth, "{ int i@ = 0; while (++i@ < 6 && $c) $L $v += i@; }"),
    (2, Depth, "{ int i@ = 0; do $L while (++i@ < 5 && $c); $v ^= in[i@ + x]; }"),
    (2, Depth, "{ int i@ = 0; for (;;) { if (++i@ > 5) break; $L } $v += i@; }"),
    (1, Depth, "{ int i@ = 0; do $U while (++i@ < 4 && $q); $v += i@; }"),
    (2, Depth, "switch ($e % 5) { case 0: $D break; case 1: case 3: $D case 2: $D break; default: $v ^= $e; }"),
    (1, Depth, "switch ($u & 3) { case 0: $B case 1: $v += $e; break; case 3: $B }"),
    (3, Depth, "{ $G $v += $e; end@:; }"),
    (1, Depth, "{ $F $v += $e; end@:; }"),
    (1, Depth, "{ int i@ = 0; again@: $D if (++i@ < 4 && $c) goto again@; }"),
    (1, Depth, "{ int i@ = 0; if ($c) goto inner@; outer@: $D inner@: $D if (++i@ < 3 && $c) goto outer@; }"),
    (22, Barrier, "{ barrier(FENCE); $W barrier(FENCE); }"),
    (8, Barrier, "barrier(FENCE);"),
    (
        3,
        Barrier,
        "{ for (int s@ = 32; s@ > 0; s@ /= 2) { barrier(FENCE); if (l < s@ && l + s@ < size) tile[l] += tile[l + s@]; } \
         barrier(FENCE); }",
    ),
    (3, Barrier, "{ uint t@ = $e; barrier(FENCE); tile[size - 1 - l] = t@; barrier(FENCE); $v += tile[l]; }"),
];
