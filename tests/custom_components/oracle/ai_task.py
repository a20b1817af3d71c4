"""An entity that paints a picture of any type, and answers questions."""

from homeassistant.components import ai_task


async def async_setup_entry(hass, entry, add):
    add([Painter()])


class Painter(ai_task.AITaskEntity):
    _attr_name = "Painter"
    _attr_unique_id = "painter"
    _attr_supported_features = ai_task.AITaskEntityFeature(15)

    async def _async_generate_data(self, task, log):
        return ai_task.GenDataTaskResult(
            log.conversation_id, task.structure({"age": "7"})
        )

    async def _async_generate_image(self, task, log):
        data = task.attachments[0].path.read_bytes()[::-1]
        return ai_task.GenImageTaskResult(
            data, log.conversation_id, task.instructions, width=3, model="brush"
        )

    async def _async_evaluate(self, task):
        answers = {
            "noul": ai_task.NoulAnswer(task.state["odds"]),
            "choice": ai_task.ChoiceAnswer("a", {"a": 1, "b": 0.0}),
            "score": ai_task.ScoreAnswer(0.5, [0.5, 0.5]),
        }
        return ai_task.EvaluationTaskResult(
            {name: answers[each["type"]] for name, each in task.questions.items()}
        )
