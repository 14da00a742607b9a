#include "fashion.h"

#include "support.h"

#include <endian.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    MOST_PICTURES = 2000000, /* One gzread takes under 2 GiB. */
    IDX_BYTES = 0x800
};

/* An IDX file holds its type, its sizes and then its items, here labels or 28 by 28 pictures. */
static uint8_t *read_idx(const char *prefix, const char *kind, unsigned axes, uint64_t *count) {
    char path[PATH_MAX + 32];
    (void)snprintf(path, sizeof path, "%s-%s-idx%u-ubyte.gz", prefix, kind, axes);
    gzFile file = gzopen(path, "rb");
    if (file == NULL) {
        fail("%s: %s. Install dataset-fashion-mnist, or give --data.", path, strerror(errno));
    }
    uint32_t header[4] = {0, 0, htobe32(1), htobe32(1)};
    if (gzfread(header, sizeof *header, 1 + axes, file) != 1 + axes) {
        fail("%s is cut short or damaged", path);
    }
    *count = be32toh(header[1]);
    uint64_t size = (uint64_t)be32toh(header[2]) * be32toh(header[3]);
    if (be32toh(header[0]) != IDX_BYTES + axes || size != (axes == 1 ? 1 : PIXELS) || *count == 0 ||
        *count > MOST_PICTURES) {
        fail("%s does not hold from 1 to %d Fashion-MNIST %s", path, MOST_PICTURES, kind);
    }
    uint8_t *items = allocate(*count, size);
    if (gzfread(items, size, *count, file) != *count || gzgetc(file) != -1 ||
        gzclose(file) != Z_OK) {
        fail("%s is cut short or damaged", path);
    }
    return items;
}

pictures load_pictures(const char *folder, const char *part) {
    char prefix[PATH_MAX];
    join_path(folder, part, prefix);
    pictures data;
    uint64_t labels = 0;
    data.pixels = read_idx(prefix, "images", 3, &data.count);
    data.labels = read_idx(prefix, "labels", 1, &labels);
    if (labels != data.count) {
        fail("%s: the numbers of images and labels differ", prefix);
    }
    for (uint64_t i = 0; i < labels; i++) {
        if (data.labels[i] >= CLASSES) {
            fail("%s: a label is above %d", prefix, CLASSES - 1);
        }
    }
    return data;
}

void free_pictures(pictures *data) {
    free(data->pixels);
    free(data->labels);
}

int read_slot(const pictures *data, int64_t slot, float *restrict features) {
    int64_t record = slot == DPAMP_DUMMY ? 0 : slot;
    const uint8_t *pixels = data->pixels + record * PIXELS;
    for (int i = 0; i < PIXELS; i++) {
        /* A fixed shift: subtracting the data's own mean would spend privacy. */
        features[i] = (float)pixels[i] / 255 - 0.3F;
    }
    features[PIXELS] = 1;
    return data->labels[record];
}

static int best_class(const float *scores) {
    int best = 0;
    for (int c = 1; c < CLASSES; c++) {
        best = scores[c] > scores[best] ? c : best;
    }
    return best;
}

void scores_to_errors(int label, float *scores) {
    float highest = scores[best_class(scores)];
    float total = 0;
    for (int c = 0; c < CLASSES; c++) {
        /* The floor keeps gradients clear of subnormal numbers, which are slow. */
        scores[c] = expf(fmaxf(scores[c] - highest, -30));
        total += scores[c];
    }
    for (int c = 0; c < CLASSES; c++) {
        scores[c] = scores[c] / total - (float)(c == label);
    }
}

double accuracy(const pictures *data, score_function *score, const float *weights) {
    double right = 0;
    for (uint64_t i = 0; i < data->count; i++) {
        float features[FEATURES];
        float scores[CLASSES];
        int label = read_slot(data, (int64_t)i, features);
        score(weights, features, scores);
        right += best_class(scores) == label;
    }
    return 100 * right / (double)data->count;
}
