sources += files(
  'consortium.c',
  'masks.c',
  'message.c',
  'party.c',
  'party_file.c',
  'server.c',
  'share.c',
)
kernel_sources += files('masks_kernel.c')
