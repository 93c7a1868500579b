/* Sending descriptors to ourselves, and dropping them in parallel. */
#include "parcels.h"

#include "internal/base/vector.h"

#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

void lp_parcels_add(int sending_fd, int fd)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fd))] = { 0 };
	struct msghdr message = { .msg_iov = &(struct iovec){ "", 1 },
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	*header =
		(struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(fd)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS };
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	sendmsg(sending_fd, &message, MSG_NOSIGNAL);
}

/* A descriptor that is received with no room for it is closed. */
static void *drop_one(void *receiving_fd)
{
	recv(*(const int *)receiving_fd, &(char){ 0 }, 1, 0);
	return NULL;
}

void lp_parcels_drop(int receiving_fd)
{
	LP_SCOPED_FREE LP_VECTOR(pthread_t) threads = { 0 };
	int count = 0; /* each is one byte */

	ioctl(receiving_fd, FIONREAD, &count);
	for (pthread_t thread; count > 0; count--) {
		if (pthread_create(&thread, NULL, drop_one, &receiving_fd) == 0)
			LP_PUSH(&threads, thread);
		else
			drop_one(&receiving_fd);
	}
	LP_EACH(thread, &threads)
		pthread_join(*thread, NULL);
}
