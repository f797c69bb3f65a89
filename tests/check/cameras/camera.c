/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/cameras/camera.h"

#include <signal.h>

const char *camera_program(void)
{
    const char *program = g_getenv("GPP_TEST_CAMERA");
    return program && *program ? program : NULL;
}

Camera *camera_new(int rate)
{
    Camera *camera = g_new(Camera, 1);
    *camera = (Camera){32, 16, rate};
    g_autoptr(GSocketAddress) any_port = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    camera->reservation =
        g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, NULL);
    /* The server can bind the port too, since this socket allows reuse and never listens. */
    g_assert_true(g_socket_bind(camera->reservation, any_port, TRUE, NULL));
    g_autoptr(GSocketAddress) address = g_socket_get_local_address(camera->reservation, NULL);
    camera->port = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(address));
    camera->uri = g_strdup_printf("rtsp://127.0.0.1:%d/camera", camera->port);
    return camera;
}

void camera_free(Camera *camera)
{
    if (camera->server)
        camera_kill(camera);
    g_object_unref(camera->reservation);
    g_free(camera->uri);
    g_free(camera);
}

void camera_start(Camera *camera)
{
    char numbers[4][12];
    const int values[] = {camera->port, camera->width, camera->height, camera->rate};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        g_snprintf(numbers[i], sizeof numbers[i], "%d", values[i]);

    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    /* It has no use for the plugin under test, and may be of another GStreamer than the test. */
    static const char *const unwanted[] = {"GST_PLUGIN_PATH", "GST_PLUGIN_PATH_1_0",
                                           "GST_REGISTRY",    "GST_REGISTRY_1_0",
                                           "GST_TRACERS",     "GST_DEBUG"};
    for (size_t i = 0; i < G_N_ELEMENTS(unwanted); i++)
        g_subprocess_launcher_unsetenv(launcher, unwanted[i]);
    g_autofree char *registry = g_strconcat(camera_program(), "-registry.bin", NULL);
    g_subprocess_launcher_setenv(launcher, "GST_REGISTRY_1_0", registry, TRUE);
    camera->server = g_subprocess_launcher_spawn(
        launcher, &error, camera_program(), numbers[0], numbers[1], numbers[2], numbers[3],
        camera->udp_only ? "udp" : "tcp", camera->h264 ? "h264" : "jpeg", camera->user,
        camera->password, NULL);
    g_assert_no_error(error);

    char first;
    GInputStream *output = g_subprocess_get_stdout_pipe(camera->server);
    g_assert_cmpint(g_input_stream_read(output, &first, 1, NULL, NULL), ==, 1);
}

void camera_kill(Camera *camera)
{
    g_subprocess_force_exit(camera->server);
    g_assert_true(g_subprocess_wait(camera->server, NULL, NULL));
    g_clear_object(&camera->server);
}

void camera_freeze(Camera *camera, bool frozen)
{
    g_subprocess_send_signal(camera->server, frozen ? SIGSTOP : SIGCONT);
}
