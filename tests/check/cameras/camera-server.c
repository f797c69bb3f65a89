/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* camera-server PORT WIDTH HEIGHT RATE tcp|udp jpeg|h264 [USER PASSWORD]
 *
 * An RTSP camera at rtsp://127.0.0.1:PORT/camera, with sound. It is a program of its own, so that
 * tests can kill and freeze it. It prints a line once it is listening. */
#include <gst/rtsp-server/rtsp-server.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>

static void require_login(GstRTSPServer *server, GstRTSPMediaFactory *camera, const char *user,
                          const char *password)
{
    GstRTSPAuth *auth = gst_rtsp_auth_new();
    GstRTSPToken *token =
        gst_rtsp_token_new(GST_RTSP_TOKEN_MEDIA_FACTORY_ROLE, G_TYPE_STRING, "viewer", NULL);
    gst_rtsp_auth_set_supported_methods(auth, GST_RTSP_AUTH_DIGEST);
    gst_rtsp_auth_add_digest(auth, user, password, token);
    gst_rtsp_server_set_auth(server, auth);
    gst_rtsp_media_factory_add_role(camera, "viewer", GST_RTSP_PERM_MEDIA_FACTORY_ACCESS,
                                    G_TYPE_BOOLEAN, TRUE, GST_RTSP_PERM_MEDIA_FACTORY_CONSTRUCT,
                                    G_TYPE_BOOLEAN, TRUE, NULL);
    gst_rtsp_token_unref(token);
    g_object_unref(auth);
}

static int number(const char *text)
{
    return (int)g_ascii_strtoll(text, NULL, 10);
}

int main(int argc, char **argv)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    gst_init(NULL, NULL);
    if (argc != 7 && argc != 9)
        return 2;

    /* The server may start the sound unlinked for a client that leaves it out, and then stops. */
    g_autofree char *launch = g_strdup_printf(
        "audiotestsrc is-live=true samplesperbuffer=800 ! audio/x-raw,rate=8000,channels=1 ! "
        "mulawenc ! tee allow-not-linked=true ! rtppcmupay name=pay0 "
        "videotestsrc is-live=true pattern=red ! "
        "video/x-raw,format=I420,width=%d,height=%d,framerate=%d/1 ! %s name=pay1",
        number(argv[2]), number(argv[3]), number(argv[4]),
        g_str_equal(argv[6], "h264")
            ? "x264enc tune=zerolatency speed-preset=ultrafast key-int-max=30 ! rtph264pay"
            : "jpegenc ! rtpjpegpay");
    GstRTSPMediaFactory *camera = gst_rtsp_media_factory_new();
    gst_rtsp_media_factory_set_launch(camera, launch);
    gst_rtsp_media_factory_set_protocols(
        camera, g_str_equal(argv[5], "udp") ? GST_RTSP_LOWER_TRANS_UDP : GST_RTSP_LOWER_TRANS_TCP);

    GstRTSPServer *server = gst_rtsp_server_new();
    gst_rtsp_server_set_address(server, "127.0.0.1");
    gst_rtsp_server_set_service(server, argv[1]);
    if (argc == 9)
        require_login(server, camera, argv[7], argv[8]);
    gst_rtsp_mount_points_add_factory(gst_rtsp_server_get_mount_points(server), "/camera", camera);
    if (!gst_rtsp_server_attach(server, NULL))
        return 1;
    puts("listening");
    fflush(stdout);
    g_main_loop_run(g_main_loop_new(NULL, FALSE));
    return 0;
}
