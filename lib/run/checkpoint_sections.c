/* The state of a run that only some runs have. A new kind of it is one row of the table. */
#include "base/memory.h"
#include "batch/sampler.h"
#include "run/checkpoint.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <string.h>

/* As it lies in the file, before the section's bytes. */
typedef struct section_header {
    uint64_t kind;
    uint64_t size;
} section_header;

typedef struct section {
    const void *bytes; /* NULL if the run has none of this kind */
    uint64_t size;
} section;

static section ledger_of(const dpamp_run *run) {
    return (section){run->spent, run->spent != NULL ? strlen(run->spent) : 0};
}

/* The run keeps the ledger as text, so it is parsed only to make sure that it can be read. */
dpamp_status dpi_checkpoint_adopt_ledger(const dpamp_context *context, const void *bytes,
                                         uint64_t size, dpamp_checkpoint *checkpoint) {
    dpamp_accountant *ledger = NULL;
    DPI_TRY(dpamp_accountant_from_json(context, bytes, size, &ledger));
    dpamp_accountant_free(ledger);
    checkpoint->spent = DPI_NEW(char, size + 1);
    if (checkpoint->spent == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    memcpy(checkpoint->spent, bytes, size);
    return DPAMP_OK;
}

static section drawn_classes_of(const dpamp_run *run) {
    return (section){run->identity.has_drawn_classes ? "" : NULL, 0};
}

static dpamp_status adopt_drawn_classes(const dpamp_context *context, const void *bytes,
                                        uint64_t size, dpamp_checkpoint *checkpoint) {
    (void)context;
    (void)bytes;
    dpi_run_identity *identity = &checkpoint->identity;
    if (size != 0 || !dpi_can_draw_classes(checkpoint->plan) ||
        !sodium_is_zero(identity->ids_digest, sizeof identity->ids_digest)) {
        return DPI_BAD_CHECKPOINT("damaged: its run cannot have drawn its records' classes");
    }
    identity->has_drawn_classes = true;
    return DPAMP_OK;
}

static section fingerprint_of(const dpamp_run *run) {
    const dpi_fingerprint *fingerprint = &run->identity.fingerprint;
    return (section){fingerprint->is_set ? fingerprint->digest : NULL, sizeof fingerprint->digest};
}

static dpamp_status adopt_fingerprint(const dpamp_context *context, const void *bytes,
                                      uint64_t size, dpamp_checkpoint *checkpoint) {
    (void)context;
    dpi_fingerprint *fingerprint = &checkpoint->identity.fingerprint;
    if (size != sizeof fingerprint->digest) {
        return DPI_BAD_CHECKPOINT("damaged: its data fingerprint has %" PRIu64 " bytes", size);
    }
    memcpy(fingerprint->digest, bytes, size);
    fingerprint->is_set = true;
    return DPAMP_OK;
}

static section clip_scale_of(const dpamp_run *run) {
    const dpi_clip_norm *norm = &run->clip_norm;
    return (section){norm->vote.noise != NULL ? &norm->saved_scale : NULL,
                     sizeof norm->saved_scale};
}

static dpamp_status adopt_clip_scale(const dpamp_context *context, const void *bytes, uint64_t size,
                                     dpamp_checkpoint *checkpoint) {
    (void)context;
    uint64_t bits = 0;
    if (size != sizeof bits) {
        return DPI_BAD_CHECKPOINT("damaged: its clip norm has %" PRIu64 " bytes", size);
    }
    memcpy(&bits, bytes, sizeof bits);
    bits = le64toh(bits);
    memcpy(&checkpoint->clip_scale, &bits, sizeof bits);
    return dpi_check_range("clip_scale", checkpoint->clip_scale, DPI_LEAST_CLIP_SCALE,
                           DPI_MOST_CLIP_SCALE);
}

static section owners_of(const dpamp_run *run) {
    bool has_owners = dpamp_plan_unit(run->plan) == DPAMP_UNIT_PERSON;
    return (section){has_owners ? run->identity.owners_digest : NULL, DPI_DIGEST_BYTES};
}

static dpamp_status adopt_owners(const dpamp_context *context, const void *bytes, uint64_t size,
                                 dpamp_checkpoint *checkpoint) {
    (void)context;
    if (size != DPI_DIGEST_BYTES || dpamp_plan_unit(checkpoint->plan) != DPAMP_UNIT_PERSON) {
        return DPI_BAD_CHECKPOINT("damaged: its run cannot have had these owners");
    }
    memcpy(checkpoint->identity.owners_digest, bytes, size);
    return DPAMP_OK;
}

static dpamp_status adopt_flag(const char *name, uint64_t size, bool *flag) {
    *flag = true;
    return size == 0
               ? DPAMP_OK
               : DPI_BAD_CHECKPOINT("damaged: its mark of %s has %" PRIu64 " bytes", name, size);
}

static section unchecked_order_of(const dpamp_run *run) {
    return (section){run->identity.is_order_unchecked ? "" : NULL, 0};
}

static dpamp_status adopt_unchecked_order(const dpamp_context *context, const void *bytes,
                                          uint64_t size, dpamp_checkpoint *checkpoint) {
    (void)context;
    (void)bytes;
    if (checkpoint->identity.fingerprint.is_set) {
        return DPI_BAD_CHECKPOINT("damaged: it has a data fingerprint, and says that it has none");
    }
    return adopt_flag("an unchecked order", size, &checkpoint->identity.is_order_unchecked);
}

static section seed_of(const dpamp_run *run) {
    return (section){run->identity.key.is_seeded ? "" : NULL, 0};
}

static dpamp_status adopt_seed(const dpamp_context *context, const void *bytes, uint64_t size,
                               dpamp_checkpoint *checkpoint) {
    (void)context;
    (void)bytes;
    return adopt_flag("a seed", size, &checkpoint->identity.key.is_seeded);
}

static section renewals_of(const dpamp_run *run) {
    const dpi_renewals *renewals = &run->identity.key.renewals;
    return (section){renewals->count > 0 ? renewals->items : NULL,
                     renewals->count * sizeof *renewals->items};
}

static dpamp_status adopt_renewals(const dpamp_context *context, const void *bytes, uint64_t size,
                                   dpamp_checkpoint *checkpoint) {
    (void)context;
    dpi_renewals *renewals = &checkpoint->identity.key.renewals;
    uint64_t count = size / sizeof(dpi_renewal);
    if (size % sizeof(dpi_renewal) != 0 || count == 0 || count > DPI_MAX_RENEWALS) {
        return DPI_BAD_CHECKPOINT("damaged: its fresh keys have %" PRIu64 " bytes", size);
    }
    DPI_TRY(dpi_renewals_copy(bytes, count, 0, renewals));
    for (uint64_t i = 0; i < count; i++) {
        uint64_t end = i + 1 < count ? le64toh(renewals->items[i + 1].step) : checkpoint->step + 1;
        if (le64toh(renewals->items[i].step) >= end) {
            return DPI_BAD_CHECKPOINT("damaged: the steps of its fresh keys are out of order");
        }
    }
    return DPAMP_OK;
}

/* A section's kind is its place here, counting from 1. Files depend on it, so only append. */
static const struct {
    section (*of_run)(const dpamp_run *run);
    dpamp_status (*adopt)(const dpamp_context *context, const void *bytes, uint64_t size,
                          dpamp_checkpoint *checkpoint);
} kinds[] = {
    {ledger_of, dpi_checkpoint_adopt_ledger},
    {drawn_classes_of, adopt_drawn_classes},
    {fingerprint_of, adopt_fingerprint},
    {clip_scale_of, adopt_clip_scale},
    {owners_of, adopt_owners},
    {unchecked_order_of, adopt_unchecked_order},
    {seed_of, adopt_seed},
    {renewals_of, adopt_renewals},
};

static const uint64_t last_kind = sizeof kinds / sizeof *kinds;
static const uint64_t last_kind_of_version_2 = 5;

uint64_t dpi_sections_bytes(const dpamp_run *run) {
    uint64_t total = 0;
    for (uint64_t kind = 1; kind <= last_kind; kind++) {
        section content = kinds[kind - 1].of_run(run);
        total += content.bytes != NULL ? sizeof(section_header) + content.size : 0;
    }
    return total;
}

dpamp_status dpi_sections_write(const dpamp_run *run, dpi_put_bytes put, void *target) {
    for (uint64_t kind = 1; kind <= last_kind; kind++) {
        section content = kinds[kind - 1].of_run(run);
        if (content.bytes != NULL) {
            section_header header = {htole64(kind), htole64(content.size)};
            DPI_TRY(put(target, &header, sizeof header));
            DPI_TRY(put(target, content.bytes, content.size));
        }
    }
    return DPAMP_OK;
}

static dpamp_status read_header(const char *bytes, uint64_t left, uint64_t previous_kind,
                                section_header *header) {
    if (left < sizeof *header) {
        return DPI_BAD_CHECKPOINT("damaged: its last section has no room for a header");
    }
    memcpy(header, bytes, sizeof *header);
    *header = (section_header){le64toh(header->kind), le64toh(header->size)};
    if (header->kind <= previous_kind || header->size > left - sizeof *header) {
        return DPI_BAD_CHECKPOINT(
            "damaged: its section of kind %" PRIu64 " is out of order or too long", header->kind);
    }
    /* A run that went on without part of its state would not be the run that was accounted. */
    if (header->kind > last_kind) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "checkpoint",
                        "the checkpoint has a section of kind %" PRIu64
                        ", which only a later release can resume",
                        header->kind);
    }
    return DPAMP_OK;
}

dpamp_status dpi_sections_read(const dpamp_context *context, const char *bytes, uint64_t size,
                               dpamp_checkpoint *checkpoint) {
    section_header header = {0};
    for (uint64_t done = 0; done < size; done += sizeof header + header.size) {
        DPI_TRY(read_header(bytes + done, size - done, header.kind, &header));
        if (checkpoint->version == 2 && header.kind > last_kind_of_version_2) {
            return DPI_BAD_CHECKPOINT("damaged: version 2 has no section of kind %" PRIu64,
                                      header.kind);
        }
        DPI_TRY(kinds[header.kind - 1].adopt(context, bytes + done + sizeof header, header.size,
                                             checkpoint));
    }
    return DPAMP_OK;
}
