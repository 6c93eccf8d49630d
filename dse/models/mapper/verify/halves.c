/* What clang calls to convert a _Float16. No runtime library is linked, so they are here. */
typedef union { _Float16 real; unsigned short bits; } DseHalf;
double ldexp(double, int), frexp(double, int *), rint(double);

float __extendhfsf2(_Float16 real) {
    int bits = (DseHalf){real}.bits, exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent ? (1024 + fraction) * (float)(1 << exponent) : 2 * fraction;
    if (exponent == 31) size = fraction ? __builtin_nanf("") : __builtin_inff();
    return (bits >> 15 ? -size : size) / (1 << 25);
}

double __extendhfdf2(_Float16 real) { return __extendhfsf2(real); }

_Float16 __truncdfhf2(double real) {
    double size = __builtin_fabs(real);
    int exponent = -13, bits = size != size ? 0x7e00 : 0x7c00;
    if (size < 65520) { /* a fraction that rounds up to 2048 carries into the exponent */
        if (size >= 0x1p-14) frexp(size, &exponent);
        bits = ((exponent + 13) << 10) + (int)rint(ldexp(size, 11 - exponent));
    }
    return (DseHalf){.bits = bits | !!__builtin_signbit(real) << 15}.real;
}

_Float16 __truncsfhf2(float real) { return __truncdfhf2(real); }
