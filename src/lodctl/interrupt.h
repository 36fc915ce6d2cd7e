/* Lets a command that holds views close them before a signal ends the program. Left open, they
 * would look live, and keep their names, until the daemon gave up waiting for them. */
#ifndef LOD_LODCTL_INTERRUPT_H
#define LOD_LODCTL_INTERRUPT_H

#include <stdbool.h>

/* From here on, Ctrl-C, SIGTERM, SIGHUP and a closed pipe leave the command two seconds to end. */
void ctl_defer_interrupts(void);

bool ctl_is_interrupted(void);

/* If such a signal has come, ends the program as it would have. */
void ctl_exit_if_interrupted(void);

#endif
