// Runs in LTTng's relay, which has no authentication. Drops the connections of other users, who
// could otherwise read a live trace through the loopback interface.
#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { OWNER_COLUMN = 7 };

// The kernel lists each TCP socket with both of its addresses and its owner.
static bool is_ours(const struct sockaddr_in *client, const struct sockaddr_in *server)
{
    char addresses[64], line[256];
    snprintf(addresses, sizeof addresses, ": %08X:%04X %08X:%04X 01 ", client->sin_addr.s_addr,
             ntohs(client->sin_port), server->sin_addr.s_addr, ntohs(server->sin_port));
    FILE *sockets = fopen("/proc/net/tcp", "re");
    if (!sockets)
        return false;
    bool is_found = false;
    while (!is_found && fgets(line, sizeof line, sockets))
        is_found = strstr(line, addresses) != NULL;
    fclose(sockets);
    char *rest, *column = is_found ? strtok_r(line, " ", &rest) : NULL;
    for (int i = 0; column && i < OWNER_COLUMN; i++)
        column = strtok_r(NULL, " ", &rest);
    uid_t user, effective, saved;
    getresuid(&user, &effective, &saved); // geteuid is interposed in this process
    return column && strtoul(column, NULL, 10) == effective;
}

// The relay ends if accept() fails, so a stranger's connection is given to it with nothing to read.
__attribute__((visibility("default"))) int ldc_accept(int listener, struct sockaddr *address,
                                                      socklen_t *size) __asm__("accept");
int ldc_accept(int listener, struct sockaddr *address, socklen_t *size)
{
    int connection = accept4(listener, address, size, 0);
    struct sockaddr_in client = {0}, server = {0};
    if (connection < 0 ||
        getsockname(connection, (struct sockaddr *)&server, &(socklen_t){sizeof server}) != 0 ||
        server.sin_family != AF_INET)
        return connection;
    if (getpeername(connection, (struct sockaddr *)&client, &(socklen_t){sizeof client}) == 0 &&
        is_ours(&client, &server))
        return connection;
    close(connection);
    return socket(AF_INET, SOCK_STREAM, 0);
}
