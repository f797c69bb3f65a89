/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpupreproc-selftest [--cameras]
 *
 * Checks each memory route of this machine against the CPU, and times it. */
#include <unistd.h>

#include "tests/selftest/trial.h"
#include "tests/selftest/vpi.h"

#define PATTERN                                         \
    "videotestsrc num-buffers=12 horizontal-speed=6 ! " \
    "video/x-raw,format=NV12,width=1920,height=1080,framerate=1000/1"
/* Relative to the program's own folder. */
#define CLIP "filesrc location=clip.h264 ! h264parse"
#define PLUGIN "../../gst/libgstgpupreproc.so"

#define NVMM "video/x-raw(memory:NVMM)"
#define CUDA "video/x-raw(memory:CUDAMemory)"
#define BLOCK_LINEAR PATTERN " ! nvvidconv bl-output=true ! " NVMM ",format=NV12"
#define FROM_NVMM(format) "nvvidconv ! video/x-raw,format=" format
#define FROM_CUDA(format) "cudadownload ! video/x-raw,format=" format
#define TENSOR "other/tensors"
#define CUDA_TENSOR "other/tensors(memory:CUDATensor)"

enum {
    EXIT_USAGE = 2,
    EXIT_SKIPPED = 77,
};

static const Route routes[] = {
    {"CPU", PATTERN, NULL, "cpu", TENSOR},
    {"Vulkan, our pool", PATTERN, NULL, "vulkan", TENSOR},
    {"CUDA, our pool", PATTERN, NULL, "cuda", TENSOR},
    {"CUDA, upstream's memory", PATTERN, "identity", "cuda", TENSOR},
    {"CUDA, our pool, CUDA tensor", PATTERN, NULL, "cuda", CUDA_TENSOR},
    {"CUDAMemory", PATTERN " ! cudaupload ! " CUDA, FROM_CUDA("NV12"), "cuda", CUDA_TENSOR},
    {"CUDAMemory to RGBA", PATTERN " ! cudaupload ! " CUDA, FROM_CUDA("NV12"), "cuda",
     CUDA " ! " FROM_CUDA("RGBA")},
    {"nvh264dec, 320x240", CLIP " ! nvh264dec ! " CUDA, FROM_CUDA("NV12"), "cuda", CUDA_TENSOR},
    {"NVMM block-linear", BLOCK_LINEAR, FROM_NVMM("NV12"), "cuda", CUDA_TENSOR},
    {"NVMM pitched", PATTERN " ! nvvidconv bl-output=false ! " NVMM ",format=NV12",
     FROM_NVMM("NV12"), "cuda", CUDA_TENSOR},
    {"NVMM pitched RGBA", PATTERN " ! nvvidconv ! " NVMM ",format=RGBA", FROM_NVMM("RGBA"), "cuda",
     CUDA_TENSOR},
    {"NVMM, system tensor", BLOCK_LINEAR, FROM_NVMM("NV12"), "cuda", TENSOR},
    {"NVMM to RGBA", BLOCK_LINEAR, FROM_NVMM("NV12"), "cuda", NVMM " ! " FROM_NVMM("RGBA")},
    {"nvvideoconvert", PATTERN " ! nvvideoconvert ! " NVMM ",format=NV12",
     "nvvideoconvert ! video/x-raw,format=NV12", "cuda", CUDA_TENSOR},
    {"nvv4l2decoder, 320x240", CLIP " ! nvv4l2decoder ! " NVMM, FROM_NVMM("NV12"), "cuda",
     CUDA_TENSOR},
    {"nvarguscamerasrc", "nvarguscamerasrc num-buffers=12 ! " NVMM, FROM_NVMM("NV12"), "cuda",
     CUDA_TENSOR, .uses_camera = TRUE},
    {"v4l2src dma-buf, CUDA", "v4l2src io-mode=dmabuf num-buffers=12 ! video/x-raw", "identity",
     "cuda", CUDA_TENSOR, .uses_camera = TRUE},
    {"v4l2src dma-buf, Vulkan", "v4l2src io-mode=dmabuf num-buffers=12 ! video/x-raw", "identity",
     "vulkan", TENSOR, .uses_camera = TRUE},
};

static Verdict report(const Route *route)
{
    static const char *const verdicts[] = {"same", "skipped", "DIFFERENT", "FAILED"};
    const Result result = run_trial(route);
    g_print("%-28s %-9s", route->name, verdicts[result.verdict]);
    if (result.stats) {
        g_print(" %8.1f  %s -> %s", result.micros,
                gst_structure_get_string(result.stats, "input-route"),
                gst_structure_get_string(result.stats, "output-route"));
        gst_structure_free(result.stats);
    }
    g_print(result.remark ? " (%s)\n" : "\n", result.remark);
    g_free(result.remark);
    return result.verdict;
}

static void report_vpi(void)
{
#ifdef HAVE_VPI
    const double micros = time_vpi();
    if (micros < 0)
        g_print("%-28s %-9s (VPI failed)\n", "VPI to RGBA", "skipped");
    else
        g_print("%-28s %-9s %8.1f  its own images\n", "VPI to RGBA", "unchecked", micros);
#else
    g_print("%-28s %-9s (built without VPI)\n", "VPI to RGBA", "skipped");
#endif
}

/* The plugin of this build, else the installed one. */
static gboolean load_plugin(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : ".");
    g_autoptr(GstPlugin) plugin = !chdir(folder) && g_file_test(PLUGIN, G_FILE_TEST_EXISTS)
                                      ? gst_plugin_load_file(PLUGIN, NULL)
                                      : gst_plugin_load_by_name("gpupreproc");
    return plugin != NULL;
}

int main(int argc, char **argv)
{
    /* A forwarded display breaks EGL for NVIDIA's elements. */
    g_unsetenv("DISPLAY");
    gst_init(&argc, &argv);
    const gboolean cameras = argc == 2 && g_str_equal(argv[1], "--cameras");
    if (argc != 1 + cameras) {
        g_printerr("Usage: gpupreproc-selftest [--cameras]\n");
        return EXIT_USAGE;
    }
    if (!load_plugin()) {
        g_printerr("The gpupreproc plugin is not built, nor in GST_PLUGIN_PATH\n");
        return EXIT_FAILURE;
    }

    g_print("1920x1080 NV12 to 960x540 planar float32, unless stated\n\n%-28s %-9s %8s  %s\n",
            "Route", "Pixels", "us/frame", "Memory");
    int counts[VERDICT_FAILED + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
        if (cameras || !routes[i].uses_camera)
            counts[report(&routes[i])]++;
    report_vpi();
    if (counts[VERDICT_DIFFERENT] || counts[VERDICT_FAILED])
        return EXIT_FAILURE;
    /* The first route only compares the CPU with itself. */
    return counts[VERDICT_SAME] > 1 ? EXIT_SUCCESS : EXIT_SKIPPED;
}
