/* In place of libFuzzer: runs the target once on each file that the arguments' patterns match, and
 * expects each to load, but for those named *-refused-*. */
#include "fuzz/fuzz.h"
#include "io/file.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room) {
    (void)room;
    data[0] ^= 1;
    return size;
}

static void replay(const char *path) {
    char *bytes = NULL;
    uint64_t size = 0;
    (void)fprintf(stderr, "%s\n", path);
    EXPECT(dpi_file_read_all(path, UINT64_C(1) << 20, &bytes, &size) == DPAMP_OK);
    uint64_t loaded_before = inputs_loaded;
    LLVMFuzzerTestOneInput((const uint8_t *)bytes, size);
    EXPECT((inputs_loaded == loaded_before) == (strstr(path, "-refused-") != NULL));
    for (unsigned seed = 0; seed < 8; seed++) {
        size = LLVMFuzzerCustomMutator((uint8_t *)bytes, size, size, seed);
        LLVMFuzzerTestOneInput((const uint8_t *)bytes, size);
    }
    dpamp_buffer_free(bytes);
}

int main(int argc, char **argv) {
    glob_t found = {0};
    for (int i = 1; i < argc; i++) {
        (void)glob(argv[i], i > 1 ? GLOB_APPEND : 0, NULL, &found);
    }
    EXPECT(found.gl_pathc > 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        replay(found.gl_pathv[i]);
    }
    globfree(&found);
    return 0;
}
