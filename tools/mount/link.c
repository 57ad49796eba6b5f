// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/link.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct parcel {
	struct msghdr header;
	struct iovec data;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void parcel_init(struct parcel *parcel,
			const struct link_message *message)
{
	*parcel = (struct parcel){
		.header = { .msg_iov = &parcel->data,
			    .msg_iovlen = 1,
			    .msg_control = parcel->control,
			    .msg_controllen = sizeof(parcel->control) },
		.data = { (void *)message, sizeof(*message) },
	};
}

int link_create(int ends[2])
{
	return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ?
		       -errno :
		       0;
}

int link_send(int link, const struct link_message *message, int fd)
{
	struct parcel parcel;
	struct cmsghdr *rights = (struct cmsghdr *)parcel.control;

	parcel_init(&parcel, message);
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(sizeof(fd));
	memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	if (fd < 0)
		parcel.header.msg_controllen = 0;
	/* A process that has been stopped must not hold up the other. */
	return sendmsg(link, &parcel.header, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 ?
		       -errno :
		       0;
}

int link_say(int link, enum link_type type)
{
	return link_send(link, &(struct link_message){ .type = type }, -1);
}

int link_receive(int link, struct link_message *message, int *fd)
{
	struct parcel parcel;

	*message = (struct link_message){ 0 };
	*fd = -1;
	parcel_init(&parcel, message);
	if (TEMP_FAILURE_RETRY(
		    recvmsg(link, &parcel.header, MSG_CMSG_CLOEXEC)) <= 0)
		return -EPIPE;
	if (parcel.header.msg_controllen)
		memcpy(fd, CMSG_DATA((struct cmsghdr *)parcel.control),
		       sizeof(*fd));
	message->text[sizeof(message->text) - 1] = '\0';
	return 0;
}
