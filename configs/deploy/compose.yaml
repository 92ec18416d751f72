# A trainer and its watcher:  SLACK_WEBHOOK=URL docker compose up
# The volumes hold one job. Remove them before the next:  docker compose down --volumes
services:
  trainer:
    image: my-trainer:latest
    command: [sh, -c, "python train.py --logdir /logs; status=$$?; touch /logs/done; exit $$status"]
    volumes:
      - logs:/logs

  rules:
    image: trainrules
    build: {context: ../.., dockerfile: configs/deploy/Dockerfile}
    command: [watch, /config.yaml, --state, /state, --listen, "0.0.0.0:9464",
              --until-done, --done-file, /logs/done]
    environment:
      JOB: ${JOB:-train}
      SLACK_WEBHOOK: ${SLACK_WEBHOOK:?give the URL of a Slack webhook}
    ports:
      - 127.0.0.1:9464:9464
    read_only: true
    cap_drop: [ALL]
    volumes:
      - logs:/logs:ro
      - state:/state
      - ./watch.yaml:/config.yaml:ro

volumes:
  logs:
  state:
