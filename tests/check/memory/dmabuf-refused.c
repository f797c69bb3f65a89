/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* dmabuf-refused cuda|vulkan: dma-bufs that a GPU cannot import. */
#include "kernels/backend.h"
#include "kernels/error.h"
#include "tests/check/memory/dmabufs.h"

GST_START_TEST(frames_are_copied_after_one_warning)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! " PREPROC " ! " TEST_SINK);
    for (uint32_t n = 0; n < 4; n++) {
        /* Were the import tried again, a driver might take the last frame. */
        g_autoptr(RefPicture) picture = ref_picture_new("NV12", 64, 48, REF_PATTERN_NOISE, n);
        feed(pipeline, "src", picture, DMABUF, move_to_dmabufs(frame_new(picture), n < 3));
        if (!n)
            check_complaint(pipeline, GST_MESSAGE_WARNING, "cannot import these dma-bufs");
        check_next(pipeline, PREPROC, picture);
        check_routes(pipeline, "system+copy", "pinned");
    }
}
GST_END_TEST

int main(int argc, char **argv)
{
    start_tests(&argc, &argv);
    const GppBackendKind kind = !g_strcmp0(argv[1], "cuda") ? GPP_BACKEND_CUDA : GPP_BACKEND_VULKAN;
    g_autoptr(GError) error = NULL;
    g_autoptr(GppBackend) backend G_GNUC_UNUSED =
        gpp_backend_open(kind, &(GppBackendOptions){-1}, &error);
    if (g_error_matches(error, GPP_ERROR, GPP_ERROR_UNAVAILABLE))
        return skip_tests(error->message);

    TCase *tests = tcase_create("dmabuf-refused");
    tcase_add_test(tests, frames_are_copied_after_one_warning);
    return run_tests(gpp_backend_kind_name(kind), tests);
}
