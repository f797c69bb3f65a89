/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"
#include "gst/elements/elements.h"
#include "lib/log.h"
#include "lib/meta.h"

static gboolean plugin_init(GstPlugin *plugin)
{
    gpp_log_init();
    gpp_meta_register();
#ifdef HAVE_OVERLAY
    if (!GST_ELEMENT_REGISTER(gpuoverlay, plugin))
        return FALSE;
#endif
    return GST_ELEMENT_REGISTER(gpupreproc, plugin) && GST_ELEMENT_REGISTER(gpuresize, plugin) &&
           GST_ELEMENT_REGISTER(gpunormalize, plugin) && GST_ELEMENT_REGISTER(gpubatch, plugin) &&
           GST_ELEMENT_REGISTER(gpusrc, plugin) && GST_ELEMENT_REGISTER(gpuinfer, plugin) &&
           GST_ELEMENT_REGISTER(gputensorview, plugin) && GST_ELEMENT_REGISTER(gpupostproc, plugin);
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, gpupreproc,
                  "Turns video frames into tensors, on CUDA, Vulkan or the CPU", plugin_init,
                  VERSION, "LGPL", PACKAGE, PACKAGE_ORIGIN)
