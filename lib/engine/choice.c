/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/choice.h"

#include <math.h>

#include "kernels/workers.h"
#include "lib/log.h"
#include "lib/memory/memory.h"

/* One CPU thread, in bytes, filter taps or a warp's pixels a microsecond. */
#define CPU_BYTES 12000.0
#define CPU_TAPS 35000.0
#define CPU_WARPED_PIXELS 300.0
/* Threads take microseconds to wake, and share the memory bus, so each further one adds less. */
#define CPU_BYTES_PER_THREAD (256 << 10)
#define CPU_WAKING 40.0
#define CPU_THREAD_GAIN 0.6
#define CPU_MOST_THREADS 8

/* A GPU across PCIe: a launch with its wait, and bytes a microsecond. The parts of a pageable frame
 * go in while results come out, and a pinned frame is read where it is. */
#define GPU_FIXED 60.0
#define GPU_BYTES_IN 24000.0
#define GPU_BYTES_OUT 40000.0
#define GPU_PINNED_FIXED 28.0
#define GPU_PINNED_BYTES 58000.0

/* Starting a driver takes a quarter of a second; this repays it within a thousand frames. */
#define LEAST_SAVING 250.0

static double frame_bytes(const GppSource *source)
{
    const GppFormat *format = source->video.format;
    double bytes = 0;
    for (int plane = 0; plane < format->n_planes; plane++)
        bytes += (double)gpp_format_row_bytes(format, plane, source->visible.width) *
                 gpp_format_plane_rows(format, plane, source->visible.height);
    return bytes;
}

static int filter_width(GppMethod method)
{
    static const int widths[] = {
        [GPP_METHOD_NEAREST] = 1, [GPP_METHOD_BILINEAR] = 2, [GPP_METHOD_BICUBIC] = 4,
        [GPP_METHOD_LANCZOS] = 6, [GPP_METHOD_AREA] = 2,
    };
    return widths[method];
}

/* Microseconds for one output buffer between system memory and system memory, transfers included.
 * docs/performance.md says how the rates were measured. */
typedef struct Estimate {
    double cpu, gpu;
} Estimate;

static Estimate estimate_time(const GppChoice *choice, int n_threads)
{
    const GppSource *const *sources = choice->sources;
    const int n_sources = choice->n_sources;
    const GppModelInput *model = &choice->output->model;
    const GppMethod method = model->scaling.method;
    const bool widens = method == GPP_METHOD_LANCZOS || method == GPP_METHOD_AREA ||
                        (model->scaling.antialias && method != GPP_METHOD_NEAREST);
    const int width = filter_width(method);

    const double samples_out = 3.0 * model->width * model->height * model->batch_size;
    double bytes_in = 0, taps = 2 * width * samples_out;
    bool warps = choice->settings->alignment.n_points, pinned = choice->n_frames > 0;
    for (int i = 0; i < choice->n_frames; i++)
        pinned &= gpp_frame_is_from_upload_pool(choice->frames[i]);
    for (int i = 0; i < n_sources; i++) {
        warps |= sources[i]->settings && sources[i]->settings->lens;
        const double frame = frame_bytes(sources[i]);
        const double rows_read = (double)width * model->height * model->batch_size / n_sources;
        bytes_in += widens ? frame : frame * MIN(rows_read / sources[i]->visible.height, 1);
        taps += widens ? width * frame : 0;
    }

    const int cores = gpp_usable_cores();
    const double bytes_out = (double)choice->output->product.size, bytes = bytes_in + bytes_out;
    const double wanted = n_threads ? n_threads : MAX(floor(bytes / CPU_BYTES_PER_THREAD), 1);
    const double threads = MIN(wanted, MIN(cores, CPU_MOST_THREADS));
    const double alone =
        bytes / CPU_BYTES + (warps ? samples_out / 3 / CPU_WARPED_PIXELS : taps / CPU_TAPS);
    return (Estimate){
        .cpu = alone / (1 + CPU_THREAD_GAIN * (threads - 1)) + (threads > 1 ? CPU_WAKING : 0),
        .gpu = pinned ? GPU_PINNED_FIXED + bytes / GPU_PINNED_BYTES
                      : GPU_FIXED + MAX(bytes_in / GPU_BYTES_IN, bytes_out / GPU_BYTES_OUT),
    };
}

static const GppImporter *importer_of(const GppChoice *choice, int i)
{
    const GppVideo *video = &choice->sources[i]->video;
    return i < choice->n_frames ? gpp_importer_for_buffer(video, choice->frames[i])
                                : video->importer;
}

/* Lets the most preferred kind of memory that cares say which device it has to be. */
static GppBackend *bind_to_memory(GppMemory *context, const GppChoice *choice, GppBackendKind kind,
                                  GError **error)
{
    GppBackend *backend = NULL;
    for (const GppImporter *const *next = gpp_importers; *next; next++) {
        const GppImporter *importer = *next;
        for (int i = 0; i < choice->n_sources && !backend && !*error; i++)
            if (importer_of(choice, i) == importer && importer->bind &&
                importer->backends() & GPP_BACKEND_BIT(kind))
                backend = importer->bind(context, kind,
                                         i < choice->n_frames ? choice->frames[i] : NULL, error);
    }
    const GppStorage *storage = choice->output->storage;
    if (!backend && !*error && storage->bind)
        backend = storage->bind(context, kind, NULL, error);
    return backend;
}

static GppBackend *open_backend(GppMemory *context, const GppChoice *choice, GppBackendKind kind,
                                GError **error)
{
    GError *failure = NULL;
    GppBackend *backend = bind_to_memory(context, choice, kind, &failure);
    if (failure)
        g_propagate_error(error, failure);
    return backend || failure ? backend : gpp_memory_open_backend(context, kind, error);
}

/* Bits of the GPUs that memory on either side calls for. */
static guint gpus_for_memory(const GppChoice *choice, const char **feature)
{
    const guint gpus = GPP_ALL_BACKENDS & ~GPP_BACKEND_BIT(GPP_BACKEND_CPU);
    const GppStorage *storage = choice->output->storage;
    *feature = storage->feature;
    if (storage != &gpp_system_storage)
        return storage->backends() & gpus;

    /* Memory that the CPU can read as well has the weaker claim. */
    guint wanted = 0;
    for (int i = 0; i < choice->n_sources; i++) {
        const GppImporter *importer = importer_of(choice, i);
        const guint backends =
            g_str_equal(importer->feature, gpp_system_importer.feature) ? 0 : importer->backends();
        const bool needs_gpu = backends && !(backends & ~gpus);
        const guint likely = importer->likely_gpus ? importer->likely_gpus() : backends & gpus;
        if (needs_gpu || (!wanted && likely)) {
            *feature = importer->feature;
            wanted = likely;
        }
        if (needs_gpu)
            break;
    }
    return wanted;
}

static guint gpus_for_speed(GppMemory *context, const GppChoice *choice)
{
    /* Stills have no frame rate, and one picture never repays the start of a driver. */
    const Estimate estimate = estimate_time(choice, context->options.n_threads);
    bool moving = false;
    for (int i = 0; i < choice->n_sources; i++)
        moving |= choice->sources[i]->video.info.fps_n > 0;

    const bool repays_start = moving && estimate.cpu - estimate.gpu >= LEAST_SAVING;
    /* A GPU that runs already has no start to repay. The margin is then too small for an estimate
     * of the CPU, whose speed varies twofold with the machine's load. */
    const bool is_faster = (double)choice->time_on_cpu / GST_USECOND > estimate.gpu;
    guint gpus = 0;
    for (GppBackendKind kind = GPP_BACKEND_CUDA; kind <= GPP_BACKEND_VULKAN; kind++)
        if (repays_start || (is_faster && gpp_backend_is_in_use(kind)))
            gpus |= GPP_BACKEND_BIT(kind);
    GST_INFO_OBJECT(context->element,
                    "backend=auto expects %.0f us a buffer on the CPU and %.0f us on a GPU, so %s",
                    estimate.cpu, estimate.gpu,
                    gpus     ? "it looks for a GPU"
                    : moving ? "a GPU would not repay its start"
                             : "with no frame rate a GPU would not repay its start");
    return gpus;
}

static GppBackend *try_gpu(GppMemory *context, const GppChoice *choice, GppBackendKind kind,
                           guint *failed)
{
    g_autoptr(GError) error = NULL;
    GppBackend *backend = open_backend(context, choice, kind, &error);
    if (!error)
        return backend;

    /* Having no such GPU is normal, unless the user named one. */
    *failed |= GPP_BACKEND_BIT(kind);
    GST_INFO_OBJECT(context->element, "No %s: %s", gpp_backend_kind_name(kind), error->message);
    if (!g_error_matches(error, GPP_ERROR, GPP_ERROR_UNAVAILABLE) || context->options.device >= 0)
        gpp_warn(context->element, "backend=auto goes on without %s, which failed to start: %s",
                 gpp_backend_kind_name(kind), error->message);
    return NULL;
}

static GppBackend *choose_automatically(GppMemory *context, const GppChoice *choice, guint *failed,
                                        GError **error)
{
    const char *feature;
    guint gpus = gpus_for_memory(choice, &feature);
    if (gpus)
        GST_INFO_OBJECT(context->element, "backend=auto follows %s", feature);
    else
        gpus = gpus_for_speed(context, choice);

    /* Downstream was promised GPU memory, so there is nothing to fall back to. */
    if (choice->output->storage != &gpp_system_storage)
        return open_backend(context, choice, g_bit_nth_lsf(gpus, -1), error);
    context->may_decline_gpu = true;
    context->options.hardware_only = true;

    /* `device` counts CUDA's devices. */
    if (context->options.device >= 0 && gpus & GPP_BACKEND_BIT(GPP_BACKEND_CUDA))
        gpus = GPP_BACKEND_BIT(GPP_BACKEND_CUDA);
    GppBackend *backend = NULL;
    for (GppBackendKind kind = GPP_BACKEND_CUDA; kind <= GPP_BACKEND_VULKAN && !backend; kind++)
        if (gpus & ~*failed & GPP_BACKEND_BIT(kind))
            backend = try_gpu(context, choice, kind, failed);
    return backend ? backend : open_backend(context, choice, GPP_BACKEND_CPU, error);
}

GppBackend *gpp_choose_backend(GppMemory *context, const GppChoice *choice, guint *failed,
                               GError **error)
{
    const int named = gpp_settings_number(choice->settings, GPP_KEY_BACKEND);
    context->may_decline_gpu = false;
    context->options = (GppBackendOptions){
        .device = gpp_settings_number(choice->settings, GPP_KEY_DEVICE),
        .n_threads = gpp_settings_number(choice->settings, GPP_KEY_N_THREADS),
    };
    GppBackendKind kind;
    GppBackend *backend = gpp_enum_to_backend(named, &kind)
                              ? open_backend(context, choice, kind, error)
                              : choose_automatically(context, choice, failed, error);
    if (!backend)
        g_prefix_error(error, "backend=%s: ", gpp_enum_nick(GPP_ENUM_BACKEND, named));
    return backend;
}
