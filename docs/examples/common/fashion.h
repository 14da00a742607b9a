/* Fashion-MNIST (Xiao, Rasul and Vollgraf): grey pictures of ten kinds of clothing. The examples
 * treat the training pictures as private and the test pictures as public. */
#ifndef EXAMPLES_FASHION_H
#define EXAMPLES_FASHION_H

#include <stdint.h>

enum {
    PIXELS = 28 * 28,
    FEATURES = PIXELS + 1, /* The last is always 1, for a bias. */
    CLASSES = 10,
    PUBLISHED_RECORDS = 60000
};

typedef struct {
    uint64_t count;
    uint8_t *pixels;
    uint8_t *labels;
} pictures;

typedef void score_function(const float *weights, const float *features, float *scores);

/* `part` is "train" or "t10k". */
pictures load_pictures(const char *folder, const char *part);

void free_pictures(pictures *data);

/* Writes a record's features and returns its label. A dummy gets a stand-in, so that it causes the
 * same work as a record. */
int read_slot(const pictures *data, int64_t slot, float *features);

/* Turns the classes' scores into the gradient of the cross-entropy with respect to them. */
void scores_to_errors(int label, float *scores);

/* Returns the percentage of the pictures whose own class scores highest. */
double accuracy(const pictures *data, score_function *score, const float *weights);

#endif
