#include "base/limits.h"
#include "base/memory.h"
#include "plan/draft.h"

#include <inttypes.h>
#include <string.h>

static dpamp_status make_room_for_segment(dpamp_builder *builder) {
    dpi_split *split = &builder->draft->split;
    if (split->segment_count == DPI_MAX_SEGMENTS) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, "partition",
                        "partition has more than %" PRIu64 " stretches of parameters: put each "
                        "part's parameters side by side",
                        DPI_MAX_SEGMENTS);
    }
    if (split->segment_count < builder->segment_capacity) {
        return DPAMP_OK;
    }
    uint64_t capacity = 2 * split->segment_count + 16;
    dpi_segment *larger = DPI_NEW(dpi_segment, capacity);
    if (larger == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    if (split->segment_count > 0) {
        memcpy(larger, split->segments, split->segment_count * sizeof *larger);
    }
    dpi_free(split->segments);
    split->segments = larger;
    builder->segment_capacity = capacity;
    return DPAMP_OK;
}

dpamp_status dpamp_builder_append_part(dpamp_builder *builder, uint64_t parameters, int64_t part) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(builder);
    DPI_TRY(dpi_check_count("parameters", parameters, 1, DPI_MAX_PARAMETERS));
    DPI_TRY(dpi_check_range("part", (double)part, DPAMP_SHARED_PART, DPI_MAX_SUBMODELS - 1));
    dpi_split *split = &builder->draft->split;
    /* Neighbours merge, so that the hash does not depend on how the host cut its calls. */
    if (split->segment_count > 0 && split->segments[split->segment_count - 1].part == part) {
        dpi_segment *last = &split->segments[split->segment_count - 1];
        DPI_TRY(
            dpi_check_count("parameters", last->parameters + parameters, 1, DPI_MAX_PARAMETERS));
        last->parameters += parameters;
        return DPAMP_OK;
    }
    DPI_TRY(make_room_for_segment(builder));
    split->segments[split->segment_count++] = (dpi_segment){parameters, part};
    return DPAMP_OK;
}
