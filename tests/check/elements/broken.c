/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Buffers that are not what their caps and metas say, or that are hard to read. */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

GST_START_TEST(test_short_buffers)
{
    static const gsize sizes[] = {0, 1, (gsize)64 * 48, 64 * 72 - 1};
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    rig_set_input(rig, picture, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        GstBuffer *frame = frame_new(picture);
        gst_buffer_set_size(frame, (gssize)sizes[i]);
        rig_check_rejects(rig, frame, "does not hold plane|64x48 NV12");
    }
    rig_check_rejects(rig, gst_buffer_new(), "0 bytes");
    rig_check_plain(rig, whole(picture), NULL, 64, 48);
}
GST_END_TEST

/* clang-format off */
/* For a tight 64x48 NV12 frame. */
static const struct {
    GstVideoFormat format;
    guint width, height, n_planes;
    gsize offset[2];
    int stride[2];
    const char *words;
} video_metas[] = {
    {GST_VIDEO_FORMAT_NV12, 64, 48, 2, {0, 3073},          {64, 64},       "plane 1|3073"},
    {GST_VIDEO_FORMAT_NV12, 64, 48, 2, {G_MAXSIZE, 3072},  {64, 64},       "plane 0"},
    {GST_VIDEO_FORMAT_NV12, 64, 48, 2, {0, G_MAXSIZE - 9}, {64, -64},      "plane 1"},
    {GST_VIDEO_FORMAT_NV12, 64, 48, 2, {0, 3072},          {64, 65},       "plane 1|stride 65"},
    {GST_VIDEO_FORMAT_NV12, 64, 48, 2, {0, 3072},          {63, 64},       "stride of 63"},
    {GST_VIDEO_FORMAT_NV12, 64, 48, 2, {0, 3072},          {64, 0},        "stride of 0"},
    {GST_VIDEO_FORMAT_NV12, 64, 48, 2, {0, 3072},          {-64, 64},      "stride -64"},
    {GST_VIDEO_FORMAT_NV12, 64, 48, 2, {0, 3072},          {G_MAXINT, 64}, "plane 0"},
    {GST_VIDEO_FORMAT_NV12, 64, 48, 2, {3008, 3072},       {G_MININT, 64}, "plane 0"},
    {GST_VIDEO_FORMAT_NV12, 64, 48, 1, {0},                {64},           "1 planes"},
    {GST_VIDEO_FORMAT_NV21, 64, 48, 2, {0, 3072},          {64, 64},       "NV21|NV12"},
    {GST_VIDEO_FORMAT_NV12, 32, 48, 2, {0, 3072},          {64, 64},       "32x48|64x48"},
    {GST_VIDEO_FORMAT_NV12, 0,  0,  2, {0, 3072},          {64, 64},       "0x0"},
    {GST_VIDEO_FORMAT_NV12, 64, 96, 2, {0, 3072},          {64, 64},       "64x96"},
    {GST_VIDEO_FORMAT_NV12, G_MAXUINT, 48, 2, {0, 3072},   {64, 64},       "16384"},
};
/* clang-format on */

GST_START_TEST(test_bad_video_metas)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    rig_set_input(rig, picture, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(video_metas); i++) {
        GstBuffer *frame = frame_new_stored(picture, (FrameStorage){0});
        GstVideoMeta *meta = gst_buffer_get_video_meta(frame);
        meta->format = video_metas[i].format;
        meta->width = video_metas[i].width;
        meta->height = video_metas[i].height;
        meta->n_planes = video_metas[i].n_planes;
        memcpy(meta->offset, video_metas[i].offset, sizeof video_metas[i].offset);
        memcpy(meta->stride, video_metas[i].stride, sizeof video_metas[i].stride);
        rig_check_rejects(rig, frame, video_metas[i].words);
    }
    rig_check_plain(rig, whole(picture), NULL, 64, 48);
}
GST_END_TEST

static gboolean (*stock_map)(GstVideoMeta *, guint, GstMapInfo *, gpointer *, gint *, GstMapFlags);

static gboolean own_map(GstVideoMeta *meta, guint plane, GstMapInfo *info, gpointer *data,
                        gint *stride, GstMapFlags flags)
{
    return stock_map(meta, plane, info, data, stride, flags);
}

static GstBuffer *frame_with_own_map(const RefPicture *picture, int stride)
{
    GstBuffer *frame = frame_new_stored(picture, (FrameStorage){0});
    GstVideoMeta *meta = gst_buffer_get_video_meta(frame);
    stock_map = meta->map;
    meta->map = own_map;
    meta->stride[0] = stride;
    return frame;
}

GST_START_TEST(test_video_meta_with_its_own_map)
{
    static const int bad_strides[] = {63, 65, -64};
    g_autoptr(RefPicture) picture = noise("GRAY8", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    rig_set_input(rig, picture, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(bad_strides); i++)
        rig_check_rejects(rig, frame_with_own_map(picture, bad_strides[i]), "not hold plane 0");
    g_autoptr(GstBuffer) tensor = rig_process(rig, frame_with_own_map(picture, 64));
    check_plain_tensor(tensor, whole(picture), 64, 48);
}
GST_END_TEST

GST_START_TEST(test_bad_crop_metas)
{
    static const guint crops[][4] = {
        {1, 0, 64, 48}, {0, 48, 64, 1}, {4, 4, 0, 8}, {G_MAXUINT, 0, 2, 48}, {0, 2, 64, G_MAXUINT}};
    g_autoptr(RefPicture) picture = noise("I420", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    rig_set_input(rig, picture, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(crops); i++) {
        GstBuffer *frame = frame_new(picture);
        frame_add_crop(frame, crops[i][0], crops[i][1], crops[i][2], crops[i][3]);
        rig_check_rejects(rig, frame, "crop meta|64x48");
    }

    GstBuffer *uncropped = frame_new(picture);
    frame_add_crop(uncropped, 0, 0, 0, 0);
    g_autoptr(GstBuffer) tensor = rig_process(rig, uncropped);
    check_plain_tensor(tensor, whole(picture), 64, 48);
}
GST_END_TEST

/* Moves a frame to where its last byte is the last that can be read. */
static void move_before(GstBuffer *frame, guint8 *guard)
{
    const gsize size = gst_buffer_get_size(frame);
    gst_buffer_extract(frame, 0, guard - size, size);
    gst_buffer_replace_all_memory(
        frame,
        gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY, guard - size, size, 0, size, NULL, NULL));
}

GST_START_TEST(test_frame_ends_at_an_unreadable_page)
{
    static const char *const filters[] = {"width=61 height=13 method=bilinear",
                                          "width=20 height=30 method=bilinear",
                                          "width=20 height=6 method=lanczos"};
    const size_t page = sysconf(_SC_PAGESIZE), readable = 4 * page;
    guint8 *pages = mmap(NULL, readable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    fail_if(pages == MAP_FAILED || mprotect(pages, readable, PROT_READ | PROT_WRITE));

    Rig *rig = rig_new("gpupreproc", NULL);
    for (int i = 0; i < ref_n_formats * (int)G_N_ELEMENTS(filters); i++) {
        g_autoptr(RefPicture) picture = noise(ref_formats[i % ref_n_formats].name, 61, 13);
        set_properties(rig->element, "%s", filters[i / ref_n_formats]);
        g_autoptr(GstBuffer) expected = rig_convert(rig, picture, NULL);
        GstBuffer *frame = frame_new_stored(picture, (FrameStorage){0});
        move_before(frame, pages + readable);
        g_autoptr(GstBuffer) tensor = rig_process(rig, frame);
        check_same_bytes(tensor, expected);
    }
    rig_free(rig);
    munmap(pages, readable + page);
}
GST_END_TEST

typedef GstAllocator SealedAllocator;
typedef GstAllocatorClass SealedAllocatorClass;
GType sealed_allocator_get_type(void);
G_DEFINE_TYPE(SealedAllocator, sealed_allocator, GST_TYPE_ALLOCATOR)

static gpointer refuse_map(GstMemory *memory, gsize size, GstMapFlags flags)
{
    return NULL;
}

static void free_sealed(GstAllocator *allocator, GstMemory *memory)
{
    g_free(memory);
}

static void sealed_allocator_class_init(SealedAllocatorClass *klass)
{
    klass->free = free_sealed;
}

static void sealed_allocator_init(SealedAllocator *allocator)
{
    allocator->mem_type = "Sealed";
    allocator->mem_map = refuse_map;
}

GST_START_TEST(test_memory_that_cannot_be_mapped)
{
    g_autoptr(GstAllocator) allocator =
        gst_object_ref_sink(g_object_new(sealed_allocator_get_type(), NULL));
    g_autoptr(RefPicture) picture = noise("I420", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    rig_set_input(rig, picture, NULL);
    for (guint plane = 0; plane < 3; plane++) {
        g_autoptr(GstBuffer) frame =
            frame_new_stored(picture, (FrameStorage){.memory_per_plane = true});
        const gsize size = gst_buffer_peek_memory(frame, plane)->size;
        GstMemory *sealed = g_new(GstMemory, 1);
        gst_memory_init(sealed, GST_MEMORY_FLAG_NOT_MAPPABLE, allocator, NULL, size, 0, 0, size);
        gst_buffer_replace_memory(frame, plane, sealed);
        rig_check_rejects(rig, gst_buffer_ref(frame), "cannot be mapped");

        /* The planes before it were unmapped again. */
        GstMapInfo map;
        for (guint earlier = 0; earlier < plane; earlier++) {
            fail_unless(
                gst_memory_map(gst_buffer_peek_memory(frame, earlier), &map, GST_MAP_WRITE));
            gst_memory_unmap(map.memory, &map);
        }
    }
}
GST_END_TEST

GST_START_TEST(test_frame_before_caps)
{
    g_autoptr(RefPicture) picture = noise("RGB", 8, 8);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    flush(rig->harness);
    assert_equals_int(gst_harness_push(rig->harness, frame_new(picture)), GST_FLOW_NOT_NEGOTIATED);
    /* The base class may warn. */
    gst_bus_set_flushing(rig->bus, TRUE);
}
GST_END_TEST

void add_broken_buffer_tests(TCase *tests)
{
    tcase_add_test(tests, test_short_buffers);
    tcase_add_test(tests, test_bad_video_metas);
    tcase_add_test(tests, test_video_meta_with_its_own_map);
    tcase_add_test(tests, test_bad_crop_metas);
    tcase_add_test(tests, test_frame_ends_at_an_unreadable_page);
    tcase_add_test(tests, test_memory_that_cannot_be_mapped);
    tcase_add_test(tests, test_frame_before_caps);
}
