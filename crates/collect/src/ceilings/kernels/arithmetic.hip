// Independent chains of `x = STEP`, for the vector and the matrix units alike.
using Operand = OPERAND;
using Sum = SUM;

KERNEL {
    Operand a = Operand(1), b = Operand(1);
    HIDE(a);
    HIDE(b);
    // A plain array of halves would be kept two to a register, and be unpacked in every round.
    struct { Sum value; } sums[CHAINS];
#pragma unroll
    for (int i = 0; i < CHAINS; ++i) {
        sums[i].value = Sum(0);
        HIDE(sums[i].value);
    }
#pragma nounroll
    for (unsigned round = 0; round < rounds; ++round) {
#pragma unroll
        for (int i = 0; i < STEPS * CHAINS; ++i) {
            Sum& x = sums[i % CHAINS].value;
            x = STEP;
        }
    }
#pragma unroll
    for (int i = 0; i < CHAINS; ++i) KEEP(sums[i].value);
}
