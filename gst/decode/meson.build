decode_sources = files('array.c', 'decoder.c', 'detr.c', 'labels.c', 'results.c', 'yolo.c')
plugin_sources += decode_sources
