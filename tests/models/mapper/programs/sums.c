/* Reductions with too few results to share out, and statements that only look like reductions. */
#include <math.h>

void dot(const float a[50003], const float b[50003], float *r) {
    float s = 0;
    for (int i = 0; i < 50003; i++) s += a[i] * b[i];
    *r = s;
}

void vector_matrix(const float A[9000][3], const float x[9000], float y[3]) {
    for (int j = 0; j < 3; j++) y[j] = 0;
    for (int i = 0; i < 9000; i++)
        for (int j = 0; j < 3; j++) y[j] -= A[i][j] * x[i];
}

void softmax(const float x[32768], float y[32768]) {
    float peak = -INFINITY, total = 0;
    for (int t = 0; t < 32768; t++) peak = x[t] > peak ? x[t] : peak;
    for (int t = 0; t < 32768; t++) {
        y[t] = expf(x[t] - peak);
        total += y[t];
    }
    for (int t = 0; t < 32768; t++) y[t] /= total;
}

void integers(const short a[5000], short r[3]) {
    short sum = 0, least = 32767, mixed = 0;
    for (int i = 7; i < 5000; i++) {
        if (a[i] > 9) sum += a[i] * i;
        least = least < a[i] ? least : a[i];
        mixed ^= a[i];
    }
    r[0] = sum, r[1] = least, r[2] = mixed;
}

void impostors(const float a[900], float prefix[900], float r[5]) {
    float seen = 0, decay = 0, flipped = 0, cut = 0;
    int truncated = 0;
    for (int i = 0; i < 900; i++) {
        seen += a[i];
        prefix[i] = seen;
        decay = decay * 0.5f + a[i];
        flipped = a[i] - flipped;
        cut = (int)(cut + a[i]);
        truncated += a[i];
    }
    r[0] = decay, r[1] = flipped, r[2] = cut, r[3] = truncated;
}
