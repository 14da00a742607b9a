#include "io/utf8.h"

#include <stdint.h>

const char *dpi_utf8_end(const char *text) {
    static const uint32_t least[] = {1, 0x80, 0x800, 0x10000};
    for (;;) {
        const uint8_t *at = (const uint8_t *)text;
        const int more = (*at >= 0xC0) + (*at >= 0xE0) + (*at >= 0xF0);
        uint32_t code = *at & (0x7F >> more);
        int found = 0;
        while (found < more && (at[found + 1] & 0xC0) == 0x80) {
            code = code << 6 | (at[++found] & 0x3F);
        }
        if ((*at & 0xC0) == 0x80 || found < more || code < least[more] || code > 0x10FFFF ||
            (code >= 0xD800 && code <= 0xDFFF)) {
            return text;
        }
        text += more + 1;
    }
}
